use super::*;

/// `@@` stands for the credential.
const SPELLINGS: &str = r#"
    dial postgres://admin:@@@db:5432/app failed
    redis://:@@@cache,amqp://guest:@@@queue
    Get "https://@@@git.example/repo": EOF
    docker://me:@@@registry.example/app@sha256:0a1b
    open root:@@@tcp(db:3306)/app by me:@@@proxy:3128, or https:\/\/me:@@@host
    password2=@@ SECRET_KEY_BASE=@@
    Get "https://s3.example/blob?X-Amz-Signature=@@&ns=quay.io&access_token=@@": 403 Forbidden
    password=@@ Token=@@, DB_PASSWORD=@@ PGPASSWORD=@@ apiKey=@@ DB_PASS=@@ secret=@@
    Server=db;Pwd=@@;Database=app
    password="@@" token='@@' aws_secret_access_key = @@ :password => "@@"
    msg="bad config: token=\"@@\"" level=error
    {"password":"@@","user":"me","client_secret": "@@","auth":"@@","X-Auth-Token":["@@"]}
    "{\"token\":\"@@\",\"user\":\"me\"}" {'password': '@@'}
    {User:me Password:@@} map[token:@@ user:me]
    password: @@
    map[db-password:@@ user:me] map[spring.datasource.password:@@] map[api-token:@@]
    {"msg":"read\npassword: @@\nuser: me\nPASS=@@","url":"https://host/?a=1\u0026sig=@@"}
    http.Header{"Authorization":[]string{"@@"}} Config { password: Some("@@") }
    JWTSECRET=@@ props[password]=@@ <password>@@</password>
    signing in with token: @@ as me
    Authorization: Bearer @@
    Authorization:[Basic @@] authorization=Bearer @@ sent bearer @@
    run --db-password @@ --token=@@ -password "@@" ["--token", "@@"]
    EnvVar{Name:"DB_PASSWORD", Value:"@@"} {"name":"API_TOKEN","value":"@@"}
    -----BEGIN EC PRIVATE KEY-----@@-----END EC PRIVATE KEY-----"#;

const ORDINARY: &str = r#"
    docker://app@sha256:0a1b docker://app:v1@sha256:0a1b docker://host:5000/app@sha256:0a1b
    quay.io/org/token:v1.2.3 vault-token:v1.2.3 external-secret:v1@sha256:0a1b auth:5000/app
    ssh://git@host/repo https://host:8443/@scope/name https://[::1]:443/a@b me@example.com
    failed to fetch anonymous token: unexpected status: 401 Unauthorized
    failed to fetch oauth token: 403 Forbidden
    failed to get token: x509: certificate signed by unknown authority
    failed to get token: Unauthorized
    failed to fetch token: InvalidIdentityToken, failed to get token: AADSTS700016 no such app
    {"msg":"not found","secret":"operators/webhook-cert"} Secret="apps/tls-1"
    missing env GITHUB_TOKEN: required
    failed to get token: "401 Unauthorized"
    open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory
    invalid username/password: unauthorized: authentication required
    pull access denied, may require authorization: server message: insufficient_scope
    MountVolume.SetUp failed for volume "api-token" : secret "api-token" not found
    couldn't find key password in Secret apps/db-1; no such secret: etcd-certs-1
    invalid bearer token, no basic auth credentials, Bearer realm="https://auth.example/token"
    Bearer token is missing for system:admin@example.com, so Bearer authentication failed
    automountServiceAccountToken: false, token=true, bypass=1 secrets=10 token= user=me
    Get "https://host/?token=": dial tcp: i/o timeout
    flag --token is required; User "system:serviceaccount:token:default" cannot get
    {"Secret":{"name":"db"},"secretName":"db","token":""}"#;

#[test]
fn each_spelling_loses_its_credential_and_nothing_else() {
    for line in SPELLINGS.lines() {
        let wanted = line.replace("@@", MASK);
        assert_eq!(masked(&line.replace("@@", "hunter2")), wanted);
        assert_eq!(masked(&wanted), wanted);
    }
}

#[test]
fn a_credential_may_hold_punctuation() {
    for (text, wanted) in [
        ("postgres://me:a/b@c#d@db/app", "postgres://me:***@db/app"),
        (r#"password="a \" b" next"#, r#"password="***" next"#),
        ("postgres://me:4821/x+Q==@db/app", "postgres://me:***@db/app"),
        ("\x1b[31mpassword\x1b[0m=hunter2 \x1b[2mtoken=\x1b[0mabc", "password=*** token=***"),
        ("\x1b[31muser\x1b[0m=me", "\x1b[31muser\x1b[0m=me"),
        ("password: |\n  hunter2\nuser: me", "password: |\n  ***\nuser: me"),
        ("failed to use token: ghp_0123456789abcdefghij", "failed to use token: ***"),
        ("sent Bearer letters", "sent Bearer ***"),
        ("password=a&b;c,d\"e next", "password=*** next"),
        ("token=\"cut off\nnext", "token=\"***\nnext"),
        ("got eyJhbGci.eyJzdWIi.c2ln.", "got ***."),
    ] {
        assert_eq!(masked(text), wanted);
    }
}

#[test]
fn ordinary_messages_stay() {
    for line in ORDINARY.lines() {
        assert_eq!(masked(line), line);
    }
}

#[test]
fn no_text_makes_it_panic() {
    let pieces = Vec::from_iter(SPELLINGS.split_inclusive(|next| !is_in_name(next)));
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut text = String::new();
        for _ in 0..rng.usize(..12) {
            text += pieces[rng.usize(..pieces.len())];
            text += ["", "", "", "é", "\u{2003}", "\\"][rng.usize(..6)];
        }
        assert!(masked(&text) == text || masked(&text).contains(MASK));
    }
}

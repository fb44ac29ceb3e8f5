//! A kubeconfig's `auth-provider: oidc`.
//!
//! To renew its token is left to kubectl. A provider may replace the refresh token as it does so,
//! and we would have to rewrite the user's kubeconfig or lock them out.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::Value as Json;

use super::Error;
use super::access::Authorization;
use super::setting::{Section, as_text};
use crate::base::clock;

pub fn id_token(user: &Section) -> Result<Authorization, Error> {
    let config = &user.fields["auth-provider"]["config"];
    let unusable = |problem| Error::Oidc {
        file: user.file.to_owned(),
        user: user.title.clone(),
        problem,
        is_renewable: as_text(&config["refresh-token"]).is_some(),
    };
    let token = as_text(&config["id-token"]).ok_or_else(|| unusable("is missing".to_owned()))?;
    match expiry(&token) {
        Some(expiry) if expiry <= SystemTime::now() => {
            Err(unusable(format!("expired at {}", clock::timestamp(expiry))))
        }
        _ => Authorization::bearer(token.as_bytes()),
    }
}

/// `None` where the token does not tell. The server then judges it.
fn expiry(token: &str) -> Option<SystemTime> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    let seconds = serde_json::from_slice::<Json>(&claims).ok()?["exp"].as_f64()?;
    UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(seconds).ok()?)
}

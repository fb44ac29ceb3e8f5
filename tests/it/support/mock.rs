//! Servers on loopback that produce the faults which a real one will not on demand.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

#[derive(Debug, Clone)]
pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: Vec<u8>,
}

#[derive(Clone)]
pub enum Reply {
    /// These bytes, and then the connection is closed.
    Raw(Vec<u8>),
    /// Nothing, until the client gives up.
    Silence,
    /// The first bytes, and then the second ones again and again, a few times a second.
    Endless(Vec<u8>, Vec<u8>),
    /// Accepts a CONNECT, and relays it to this address.
    Tunnel(String),
}

impl Reply {
    /// `headers` are whole lines.
    pub fn new(status: u16, headers: &str, body: &str) -> Self {
        Self::binary(status, headers, body.as_bytes())
    }

    pub fn binary(status: u16, headers: &str, body: &[u8]) -> Self {
        let length = body.len();
        let head =
            format!("HTTP/1.1 {status} Mock\r\nConnection: close\r\nContent-Length: {length}\r\n");
        Self::Raw([format!("{head}{headers}\r\n").as_bytes(), body].concat())
    }

    pub fn ok(object: &Value) -> Self {
        Self::new(200, "Content-Type: application/json\r\n", &object.to_string())
    }

    /// A refusal in the API server's form.
    pub fn status(code: u16, message: &str) -> Self {
        Self::new(
            code,
            "",
            &json!({"kind": "Status", "code": code, "message": message}).to_string(),
        )
    }
}

pub struct Mock {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// Gives the replies in turn, and the last one from then on.
    pub fn start(replies: Vec<Reply>) -> Self {
        Self::on(TcpListener::bind("127.0.0.1:0").unwrap(), replies)
    }

    pub fn on(listener: TcpListener, replies: Vec<Reply>) -> Self {
        Self::answering(listener, move |turn, _| replies[turn.min(replies.len() - 1)].clone())
    }

    /// Serves the files below a directory.
    pub fn from_files(root: PathBuf) -> Self {
        Self::answering(TcpListener::bind("127.0.0.1:0").unwrap(), move |_, request| {
            let path = request.head.split(' ').nth(1).unwrap();
            Reply::binary(200, "", &std::fs::read(root.join(&path[1..])).unwrap())
        })
    }

    /// `reply` is given the number of the request, from 0.
    pub fn answering(
        listener: TcpListener,
        reply: impl Fn(usize, &Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let mock = Self { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let requests = mock.requests.clone();
        serve(listener, move |mut client| {
            let request = read_request(&client)?;
            let turn = {
                let mut requests = requests.lock().unwrap();
                requests.push(request.clone());
                requests.len() - 1
            };
            match &reply(turn, &request) {
                Reply::Raw(bytes) => client.write_all(bytes),
                Reply::Silence => io::copy(&mut client, &mut io::sink()).map(drop),
                Reply::Endless(first, again) => {
                    client.write_all(first)?;
                    loop {
                        thread::sleep(Duration::from_millis(50));
                        client.write_all(again)?;
                    }
                }
                Reply::Tunnel(target) => {
                    client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n")?;
                    splice(client, target)
                }
            }
        });
        mock
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The method of each request so far, such as "GET PUT".
    pub fn methods(&self) -> String {
        let requests = self.requests();
        let methods: Vec<_> =
            requests.iter().map(|request| request.head.split(' ').next().unwrap()).collect();
        methods.join(" ")
    }
}

/// Passes every connection on to `target`, and returns the port that it listens on.
pub fn relay(listen: &str, target: String) -> u16 {
    let listener = TcpListener::bind(listen).unwrap();
    let port = listener.local_addr().unwrap().port();
    serve(listener, move |client| splice(client, &target));
    port
}

/// Like [`relay`], and keeps the bytes of both directions.
pub fn tap(target: String) -> (u16, Arc<Mutex<Vec<u8>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let traffic = Arc::<Mutex<Vec<u8>>>::default();
    let kept = traffic.clone();
    serve(listener, move |client| {
        splice_seeing(client, &target, &|bytes| kept.lock().unwrap().extend(bytes))
    });
    (port, traffic)
}

/// A SOCKS5 proxy that leads to one address, whatever it is asked for.
pub struct Socks {
    pub address: SocketAddr,
    /// What each client has sent before its tunnel was opened.
    pub handshakes: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Socks {
    /// `login` is the `USER:PASSWORD` that it demands, and `code` its answer to a request.
    pub fn start(target: String, login: Option<&'static str>, code: u8) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let socks = Self { address: listener.local_addr().unwrap(), handshakes: Arc::default() };
        let handshakes = socks.handshakes.clone();
        serve(listener, move |client| {
            let mut heard = Vec::new();
            // `None` for a field that starts with its length.
            let mut read = |known: Option<u8>| {
                let mut length = [known.unwrap_or_default()];
                if known.is_none() {
                    (&client).read_exact(&mut length)?;
                }
                let mut field = vec![0; length[0].into()];
                (&client).read_exact(&mut field)?;
                heard.extend(&field);
                io::Result::Ok(field)
            };
            let method = if login.is_some() { 2 } else { 0 };
            read(Some(1))?;
            if !read(None)?.contains(&method) {
                return (&client).write_all(&[5, 255]);
            }
            (&client).write_all(&[5, method])?;
            if let Some(login) = login {
                read(Some(1))?;
                if [read(None)?, read(None)?].join(&b':') != login.as_bytes() {
                    return (&client).write_all(&[1, 1]);
                }
                (&client).write_all(&[1, 0])?;
            }
            match read(Some(4))?[3] {
                1 => read(Some(4))?,
                4 => read(Some(16))?,
                _ => read(None)?,
            };
            read(Some(2))?;
            handshakes.lock().unwrap().push(heard);
            (&client).write_all(&[5, code, 0, 1, 0, 0, 0, 0, 0, 0])?;
            if code == 0 { splice(client, &target) } else { Ok(()) }
        });
        socks
    }
}

pub fn serve(
    listener: TcpListener,
    handle: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static,
) {
    let handle = Arc::new(handle);
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let handle = handle.clone();
            thread::spawn(move || handle(client));
        }
    });
}

pub fn read_head(reader: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

fn read_request(client: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(client);
    let head = read_head(&mut reader)?;
    let length = head
        .lines()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok(Request { head, body })
}

fn splice(client: TcpStream, target: &str) -> io::Result<()> {
    splice_seeing(client, target, &|_| {})
}

fn splice_seeing(client: TcpStream, target: &str, see: &(dyn Fn(&[u8]) + Sync)) -> io::Result<()> {
    let server = TcpStream::connect(target)?;
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            see(&buffer[..length]);
            if to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Write);
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(&client, &server));
        pump(&server, &client);
    });
    Ok(())
}

//! HTTP through the edge: files, and bodies to and from real PHP.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, Page, curl, get};

fn header<'a>(page: &'a Page, name: &str) -> &'a str {
    page.headers.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).expect(name)
}

fn serve(files: &[(&str, &str)]) -> (Berth, std::path::PathBuf, String) {
    let berth = Berth::new(Engine::None);
    let project = berth.project("site", files);
    let url = berth.ok(&project, &["up"])["url"].as_str().unwrap().to_owned();
    (berth, project, url)
}

#[test]
fn files_are_sent_whole_in_ranges_or_not_again() {
    let large = "0123456789".repeat(100_000);
    let (_berth, project, url) = serve(&[
        ("index.html", "home"),
        ("docs/index.html", "docs"),
        ("large.css", &large),
        ("empty", ""),
    ]);
    let file = format!("{url}/large.css");
    let whole = get(&file);
    assert!(whole.body == large);
    assert_eq!(header(&whole, "content-type"), "text/css; charset=utf-8");
    assert_eq!(get(&format!("{url}/empty")).status, 200);

    let part = curl(&file, &["-r", "-4"]);
    assert_eq!((part.status, part.body.as_str()), (206, "6789"));
    assert_eq!(header(&part, "content-range"), "bytes 999996-999999/1000000");
    assert_eq!(curl(&file, &["-r", "2000000-"]).status, 416);
    assert_eq!(curl(&format!("{url}/empty"), &["-r", "0-"]).body, "");

    let known = format!("If-None-Match: {}", header(&whole, "etag"));
    assert_eq!(curl(&file, &["-H", &known]).status, 304);
    fs::write(project.join("large.css"), "edited").unwrap();
    assert_eq!(curl(&file, &["-H", &known]).body, "edited");

    assert_eq!(header(&get(&format!("{url}//docs?a=1")), "location"), "/docs/?a=1");
    assert_eq!(curl(&file, &["-d", "a"]).status, 405);
    assert_eq!(curl(&url, &["-H", "Host: other.example"]).status, 404);
}

#[test]
fn php_sees_the_request_as_it_was_sent() {
    let script = r#"<?php
        http_response_code(201);
        setcookie('a', '1');
        setcookie('b', '2');
        $names = ['REQUEST_METHOD', 'REQUEST_URI', 'SCRIPT_NAME', 'PATH_INFO', 'HTTP_AUTHORIZATION', 'HTTP_PROXY'];
        echo json_encode([array_map(fn ($name) => $_SERVER[$name] ?? null, $names), strlen(file_get_contents('php://input'))]);"#;
    let (_berth, project, url) = serve(&[("index.php", script), ("body", &"x".repeat(3_000_000))]);
    let body = format!("@{}", project.join("body").display());
    for framing in ["X-Framing: length", "Transfer-Encoding: chunked"] {
        let headers =
            [framing, "Content-Type: text/plain", "Authorization: Bearer t", "Proxy: elsewhere"]
                .map(|header| ["-H", header]);
        let page = curl(
            &format!("{url}/index.php/a%20b?c=d"),
            &[headers.as_flattened(), &["-XPUT", "--data-binary", &body]].concat(),
        );
        assert_eq!((page.status, page.headers.matches("set-cookie").count()), (201, 2));
        let seen = json!([
            ["PUT", "/index.php/a%20b?c=d", "/index.php", "/a b", "Bearer t", null],
            3_000_000
        ]);
        assert_eq!(serde_json::from_str::<Value>(&page.body).unwrap(), seen);
    }
}

#[test]
fn output_arrives_while_the_script_still_runs() {
    let script = r#"<?php
        while (ob_get_level()) ob_end_flush();
        echo "first\n";
        flush();
        while (!file_exists(__DIR__ . '/go')) usleep(10000);
        echo "second\n";"#;
    let (_berth, project, url) = serve(&[("index.php", ""), ("stream.php", script)]);
    let mut curl = Command::new("curl");
    curl.args(["-qsSN", "--noproxy", "*", "-m", "60", &format!("{url}/stream.php")]);
    let mut curl = curl.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(curl.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "first");
    fs::write(project.join("go"), "").unwrap();
    assert_eq!(lines.next().unwrap(), "second");
    assert!(curl.wait().unwrap().success());
}

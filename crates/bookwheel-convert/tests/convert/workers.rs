//! This test binary is its own worker: the pool starts it with one ignored test selected.

use std::io::{self, BufRead};
use std::time::Duration;

use bookwheel_convert::{
    ConvertError, Format, Limits, PageOrigin, VERSION, Workers, convert_page, run_worker,
};

fn workers(role: &str) -> Workers {
    let args = [&format!("workers::{role}"), "--exact", "--ignored", "--nocapture"];
    Workers::new(std::env::current_exe().unwrap(), args.map(String::from).to_vec())
}

/// Whether a pool started this process, and not someone who runs the ignored tests.
fn is_worker() -> bool {
    std::env::args().any(|arg| arg == "--exact")
}

fn take_request() {
    println!("\nbookwheel-convert {VERSION}");
    io::stdin().lock().read_line(&mut String::new()).unwrap();
}

#[test]
#[ignore = "a worker for the other tests"]
fn converting() {
    if is_worker() {
        run_worker().unwrap();
    }
}

#[test]
#[ignore = "a worker for the other tests"]
fn crashing() {
    if is_worker() {
        take_request();
        std::process::exit(3);
    }
}

#[test]
#[ignore = "a worker for the other tests"]
fn hanging() {
    if is_worker() {
        take_request();
        std::thread::sleep(Duration::from_secs(600));
    }
}

fn convert_small_table(workers: &Workers) -> Result<String, ConvertError> {
    workers.convert(b"a,b\n1,2\n", Format::Csv).map(|converted| converted.markdown)
}

#[test]
fn workers_answer_as_this_process_does_from_several_threads() {
    let workers = workers("converting");
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for (bytes, format) in
                    [("é,b\n1,2", Format::Csv), ("?", Format::Pdf), ("<p>x", Format::Html)]
                {
                    let here = bookwheel_convert::convert(bytes.as_bytes(), format);
                    assert_eq!(workers.convert(bytes.as_bytes(), format), here);
                }
            });
        }
    });
}

#[test]
fn a_file_over_the_memory_limit_costs_only_itself() {
    let limits = Limits { memory_bytes: 64 << 20, ..Limits::default() };
    let workers = workers("converting").with_limits(limits);
    let wide = format!("<table>{}", "<tr><td colspan=1000>a<td colspan=1000>b".repeat(5000));
    let outcome = workers.convert(wide.as_bytes(), Format::Html);
    assert_eq!(outcome, Err(ConvertError::OutOfMemory { mebibytes: 64 }));
    assert!(convert_small_table(&workers).is_ok());
}

#[test]
fn a_worker_that_hangs_is_ended_at_the_time_limit() {
    let limits = Limits { time: Duration::from_millis(50), ..Limits::default() };
    // More than a pipe holds, so that the hang is met while writing.
    let error = workers("hanging")
        .with_limits(limits)
        .convert(&vec![b'a'; 1 << 20], Format::Csv)
        .unwrap_err();
    assert!(matches!(error, ConvertError::TimedOut { .. }) && !error.is_transient(), "{error}");
}

#[test]
fn a_crash_is_put_down_to_the_file() {
    let error = convert_small_table(&workers("crashing")).unwrap_err();
    assert!(matches!(error, ConvertError::Crashed(_)) && !error.is_transient(), "{error}");
}

#[test]
fn a_program_that_is_missing_or_no_worker_is_not_put_down_to_the_file() {
    for workers in [Workers::new("no-such-program".into(), Vec::new()), workers("nothing")] {
        assert!(convert_small_table(&workers).unwrap_err().is_transient());
    }
}

#[test]
fn a_worker_finds_a_pages_main_content_as_this_process_does() {
    let origin =
        PageOrigin { url: Some("https://a.example/".into()), charset: Some("koi8-r".into()) };
    let converting = workers("converting");
    for html in [&b"<title>T</title><p>\xC4\xC1 <a href=b>c</a>"[..], b"<script></script>", b""] {
        assert_eq!(converting.convert_page(html, &origin), convert_page(html, &origin));
    }
    let limits = Limits { time: Duration::from_millis(50), ..Limits::default() };
    let late = workers("hanging").with_limits(limits).convert_page(b"<p>a", &origin);
    assert_eq!(late, Err(ConvertError::TimedOut { seconds: 0 }.into()));
}

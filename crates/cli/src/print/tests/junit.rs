//! Results as JUnit's XML, which CI services read.

use std::{io, io::Write, time::Duration};

use pila_test::{Status, SuiteResult, TestResult};
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use super::text;
use crate::print::{Stream, printable};

/// XML cannot hold control characters or these two, even escaped.
fn clean(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

fn attributes<'a>(pairs: &'a [(&'a str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    pairs.iter().map(|(name, value)| (*name, value.as_str()))
}

fn totals(name: &str, suites: &[SuiteResult], time: Duration) -> [(&'static str, String); 6] {
    let count = |status| suites.iter().map(|it| it.count(status)).sum::<usize>().to_string();
    [
        ("name", clean(&printable(name))),
        ("tests", suites.iter().map(|it| it.tests.len()).sum::<usize>().to_string()),
        ("failures", count(Status::Failure)),
        ("skipped", count(Status::Skipped)),
        ("errors", "0".to_owned()),
        ("time", seconds(time)),
    ]
}

fn write_test(
    xml: &mut Writer<&mut Stream>,
    suite: &SuiteResult,
    test: &TestResult,
) -> io::Result<()> {
    let [name, class] = [&test.signature, &suite.id].map(|it| clean(&printable(it)));
    let own = [("name", name), ("classname", class), ("time", seconds(test.duration))];
    xml.create_element("testcase").with_attributes(attributes(&own)).write_inner_content(
        |xml| {
            if test.status != Status::Success {
                let element = xml.create_element(if test.status == Status::Failure {
                    "failure"
                } else {
                    "skipped"
                });
                let message = clean(&printable(test.reason.as_deref().unwrap_or_default()));
                element.with_attribute(("message", &*message)).write_empty()?;
            }
            let output = [vec![text::verdict(test)], text::log_lines(test)].concat().join("\n");
            xml.create_element("system-out")
                .write_text_content(BytesText::new(&clean(&output)))
                .map(drop)
        },
    )?;
    Ok(())
}

pub(crate) fn write(suites: &[SuiteResult], time: Duration, out: &mut Stream) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(&mut *out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all = totals("Test run", suites, time);
    xml.create_element("testsuites").with_attributes(attributes(&all)).write_inner_content(
        |xml| {
            suites.iter().try_for_each(|suite| {
                let own = totals(&suite.id, std::slice::from_ref(suite), suite.duration);
                let element = xml.create_element("testsuite").with_attributes(attributes(&own));
                element
                    .write_inner_content(|xml| {
                        suite.tests.iter().try_for_each(|it| write_test(xml, suite, it))
                    })
                    .map(drop)
            })
        },
    )?;
    writeln!(out)
}

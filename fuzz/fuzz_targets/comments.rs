#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| pr_tracker_parser_tests::comments::check(input));

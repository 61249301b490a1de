//! No text makes the parser, verifier or printer panic, and printing a valid module is a fixed point.

#![no_main]

use affirun_ir::{ErrorKind, parse, verify};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(module) = parse(text) else { return };
    let printed = module.to_string();
    if verify(&module).is_ok() {
        match parse(&printed).and_then(|again| verify(&again).map(|()| again)) {
            Ok(again) => assert_eq!(again.to_string(), printed),
            Err(error) => assert!(matches!(error.kind, ErrorKind::Limit(_)), "{error} in\n{printed}"),
        }
    }
});

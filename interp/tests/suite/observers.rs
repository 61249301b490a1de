//! Watching a run, and finding where a value came from.

use affirun_interp::{Access, Cause, Interpreter, Observed, Observer, Openness, Place, Run, Stubs};

use crate::support::{iota, module};

const SHIFTS: &str = "func.func @f(%out: memref<3xf32>) -> (f32, f32) {
%t = memref.alloc() : memref<3xf32>
%one = arith.constant 1.0 : f32
affine.store %one, %t[0] : memref<3xf32>
affine.for %i = 0 to 2 {
%x = affine.load %t[%i] : memref<3xf32>
%y = arith.addf %x, %one : f32
affine.store %y, %out[%i + 1] : memref<3xf32>
}
%e = math.exp %one : f32
%z = arith.mulf %one, %e : f32
return %z, %one : f32, f32
}";

#[test]
fn an_observer_sees_iterations_and_accesses_in_order() {
    struct Log(Vec<String>);

    impl Observer for Log {
        fn iteration(&mut self, place: &Place) {
            self.0.push(format!("{:?}", place.loop_values()));
        }

        fn access(&mut self, access: &Access, place: &Place) {
            let kind = if access.is_write { "write" } else { "read" };
            self.0.push(format!("{kind} {:?} on line {}", access.indices, place.op().position.line));
        }
    }

    let (module, stubs, mut log) = (module(SHIFTS), Stubs::new(), Log(Vec::new()));
    Interpreter::new(&module, &stubs).observe(&Run::new("f", &[iota(&[3])]), &mut log);
    let expected = "write [0] on line 4; [0]; read [0] on line 6; write [1] on line 8; \
                    [1]; read [1] on line 6; write [2] on line 8";
    assert_eq!(log.0.join("; "), expected);
}

#[test]
fn an_origin_follows_the_flow_of_data() {
    let (module, stubs, arguments) = (module(SHIFTS), Stubs::new(), [iota(&[3])]);
    let origin = |observed| Interpreter::new(&module, &stubs).origin(&Run::new("f", &arguments), &observed);

    let undefined = origin(Observed::Argument { argument: 0, cell: 2 }).unwrap();
    assert!(matches!(undefined.cause, Cause::NeverStored { indices, .. } if indices == [1]));
    assert_eq!(undefined.location.frames[0].to_string(), "in @f at 6:1 with %i = 1");
    assert_eq!(origin(Observed::Argument { argument: 0, cell: 1 }), None);

    let open = origin(Observed::Result { result: 0, cell: 0 }).unwrap();
    assert_eq!((open.cause, open.location.position().line), (Cause::Open(Openness::InexactMath), 10));
    assert_eq!(origin(Observed::Result { result: 1, cell: 0 }), None);
}

//! Refuses a component whose parts instantiate each other, before the compiler sees it.
//!
//! The compiler writes out every instantiation in full. Forty parts that each instantiate the last one twice
//! fit in 3 KB, and would take all the machine's memory.

use wasmparser::{ComponentInstance, Parser, Payload};

use crate::limits::INSTANCES;
use crate::{LoadError, text};

pub(crate) fn check(component: &[u8]) -> Result<(), LoadError> {
    match is_flat(component) {
        Ok(true) => Ok(()),
        Ok(false) => Err(LoadError::Composed),
        Err(error) => Err(LoadError::Invalid(text::line(&error.to_string()))),
    }
}

/// Whether only the outermost component instantiates others, and only a few. Toolchains add one small inner
/// component for each exported interface.
fn is_flat(component: &[u8]) -> wasmparser::Result<bool> {
    let (mut depth, mut instantiated) = (0_usize, 0);
    for payload in Parser::new(0).parse_all(component) {
        match payload? {
            Payload::ModuleSection { .. } | Payload::ComponentSection { .. } => depth += 1,
            Payload::End(_) => depth = depth.saturating_sub(1),
            Payload::ComponentInstanceSection(instances) => {
                for instance in instances {
                    if let ComponentInstance::Instantiate { .. } = instance? {
                        instantiated += 1;
                        if depth > 0 || instantiated > INSTANCES {
                            return Ok(false);
                        }
                    }
                }
            }
            _ => {}
        }
    }
    Ok(true)
}

//! Looks at a component before the compiler sees it: finds its description, and refuses it if its parts instantiate each other.
//!
//! The compiler writes out every instantiation in full. Forty parts that each instantiate the last one twice
//! fit in 3 KB, and would take all the machine's memory.

use wasmparser::{ComponentInstance, Parser, Payload};

use crate::limits::INSTANCES;
use crate::{LoadError, text};

/// The name of the custom section that holds an extension's description.
pub const DESCRIPTION: &str = "jobweir-description";

/// The text of that section.
pub fn description(component: &[u8]) -> Option<String> {
    Parser::new(0).parse_all(component).map_while(Result::ok).find_map(|payload| match payload {
        Payload::CustomSection(section)
            if section.name() == DESCRIPTION && section.data().len() < 1 << 20 =>
        {
            Some(String::from_utf8_lossy(section.data()).into_owned())
        }
        _ => None,
    })
}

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

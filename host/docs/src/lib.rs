//! Describes a policy: as a page of Markdown for users, and as a JSON Schema for editors.

mod page;
mod schema;

pub use self::page::Page;
pub use self::schema::schema;

//! The kinds of change. Their ids are stable: scripts and code scanning rely on them.

use crate::Level;

/// A kind of change.
#[derive(Debug, PartialEq, Eq)]
pub struct Kind {
    /// Its id, such as `parameter-removed`.
    pub id: &'static str,
    /// Its level.
    pub level: Level,
    /// What it is, in a few words.
    pub summary: &'static str,
    /// What it means for those who use the code.
    pub description: &'static str,
    /// What to do about it.
    pub help: &'static str,
}

macro_rules! kinds {
    ($($level:ident { $($name:ident $id:literal $summary:literal, $description:literal, $help:literal;)* })*) => {
        $($(
            #[doc = $summary]
            pub static $name: Kind =
                Kind { id: $id, level: Level::$level, summary: $summary, description: $description, help: $help };
        )*)*
        /// Every kind.
        pub static ALL: &[&Kind] = &[$($(&$name),*),*];
    };
}

kinds! {
    Internal {
        ADDED "added" "Symbol added",
            "The new version defines a symbol that the old one did not.",
            "Review the new code.";
        REMOVED "removed" "Symbol removed",
            "The old version defined a symbol that the new one does not.",
            "Check that nothing still uses it.";
        RENAMED "renamed" "Symbol renamed",
            "A symbol has a new name and the same code.",
            "Check that every use has the new name.";
        MOVED "moved" "Symbol moved",
            "A symbol is now defined in another file or type.",
            "Check that the names in it still mean the same there.";
        CHANGED "changed" "Code changed",
            "Code differs in more than layout, comments and the names of locals.",
            "Review the lines shown.";
        BYTES_CHANGED "bytes-changed" "File changed",
            "A file that counts by its bytes differs: it is not source code, is used as data, or does not parse.",
            "Review the file with an ordinary diff.";
        TEST_REMOVED "test-removed" "Test removed",
            "A test of the old version is gone, so it can no longer fail.",
            "Check that it was meant to go.";
    }
    Compatible {
        EXPORT_ADDED "export-added" "Public name added",
            "Clients can import a name that they could not.",
            "Release it as a minor version, or make it private.";
        MEMBER_ADDED "member-added" "Public member added",
            "A public type has a new member that existing clients need not supply.",
            "Release it as a minor version, or make it private.";
        OPTIONAL_PARAMETER_ADDED "optional-parameter-added" "Optional parameter added",
            "A public function takes a new argument that callers may leave out.",
            "Release it as a minor version.";
        WARNING_ADDED "warning-added" "Warning added",
            "Some uses of a public declaration now give a warning.",
            "Release it as a minor version.";
        WIDENED "widened" "API widened",
            "A public declaration allows all that it did, and more.",
            "Release it as a minor version.";
    }
    Breaking {
        EXPORT_REMOVED "export-removed" "Public name removed",
            "Clients that import the name will fail.",
            "Keep the name, as a re-export or an alias if it moved, or release a major version.";
        MODULE_UNPARSED "module-unparsed" "Public module does not parse",
            "A module that clients import has a syntax error.",
            "Fix the syntax error.";
        MEMBER_REMOVED "member-removed" "Public member removed",
            "Clients that use the method, field or variant will fail.",
            "Keep the member and deprecate it, or release a major version.";
        KIND_CHANGED "kind-changed" "Kind of declaration changed",
            "The name now stands for another kind of thing, which clients cannot use in the same way.",
            "Give the new thing a new name, or release a major version.";
        PARAMETER_REMOVED "parameter-removed" "Parameter removed",
            "Callers that pass the argument will fail.",
            "Keep accepting the argument, or release a major version.";
        PARAMETER_ADDED "parameter-added" "Parameter added",
            "Existing calls, or uses of the function as a value, no longer fit.",
            "Make the parameter optional where the language allows, add a new function, or release a major version.";
        PARAMETER_RENAMED "parameter-renamed" "Parameter renamed",
            "Callers that pass the argument by name will fail.",
            "Accept the old name too, or release a major version.";
        PARAMETER_MOVED "parameter-moved" "Parameter moved",
            "A positional argument now goes to another parameter.",
            "Add new parameters last, or release a major version.";
        PARAMETER_RESTRICTED "parameter-restricted" "Parameter restricted",
            "The argument can no longer be left out, or passed in a way that it could.",
            "Allow the old calls again, or release a major version.";
        DEFAULT_CHANGED "default-changed" "Default changed",
            "Callers that rely on the default get other behaviour.",
            "Keep the old default, or release a major version.";
        PARAMETER_TYPE_CHANGED "parameter-type-changed" "Parameter type changed",
            "The new type cannot be shown to accept all that the old one did.",
            "Widen the type to include the old one, or release a major version.";
        RETURN_TYPE_CHANGED "return-type-changed" "Return type changed",
            "The new type cannot be shown to fit wherever the old one did.",
            "Return a subtype of the old type, or release a major version.";
        TYPE_CHANGED "type-changed" "Type changed",
            "A public type, field or variable changed in a way that cannot be shown compatible.",
            "Keep the old type, or release a major version.";
        VALUE_CHANGED "value-changed" "Constant changed",
            "Clients may have stored the old value, or compiled it in.",
            "Keep the old value, or release a major version.";
        REQUIRED_MEMBER_ADDED "required-member-added" "Required member added",
            "Clients that implement or construct the type do not supply the member.",
            "Make it optional or give it a default, or release a major version.";
        VARIANT_ADDED "variant-added" "Variant added",
            "Clients that handle every case no longer do.",
            "Release a major version, and consider marking the type as open to new cases.";
        BASE_REMOVED "base-removed" "Base or implementation removed",
            "The type no longer fits where its base, interface or trait is wanted.",
            "Keep the base or the implementation, or release a major version.";
        GENERICS_CHANGED "generics-changed" "Type parameters changed",
            "Type arguments that fitted may no longer fit.",
            "Keep the parameters and their bounds, or release a major version.";
        MODIFIER_CHANGED "modifier-changed" "Modifier changed",
            "A modifier, decorator or attribute changes how clients must use the declaration.",
            "Restore it, or release a major version.";
        CAPABILITY_LOST "capability-lost" "Capability lost",
            "Clients can no longer construct, compare, extend or implement the type.",
            "Restore the capability, or release a major version.";
    }
}

//! The results of `pila test`, in each of their forms.

pub(crate) mod json;
pub(crate) mod junit;
pub(crate) mod tables;
pub(crate) mod text;

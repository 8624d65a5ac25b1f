//! The three groups of BLS12-381, for `CryptoLib`.

use ark_bls12_381::{Bls12_381, Fq12, Fr, G1Affine, G2Affine};
use ark_ec::{AffineRepr, CurveGroup, pairing::Pairing};
use ark_ff::{Field, PrimeField};
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize};
use pila_neovm::{Fault, Item};

use crate::{
    Value,
    n3::engine::{Done, InteropContext, Object, ensure},
};

const MISMATCH: Fault = Fault::Invalid("the points are not of the same kind");

#[derive(Clone, Copy, PartialEq)]
#[allow(clippy::large_enum_variant)] // Each is boxed whole, where a script holds it.
enum Element {
    G1(G1Affine),
    G2(G2Affine),
    Target(Fq12),
}

#[derive(Clone, Copy)]
pub(crate) struct Point {
    element: Element,
    /// Whether the point was computed instead of deserialized. The reference node represents the
    /// two kinds differently, and refuses to compare one with the other.
    is_computed: bool,
}

fn point(ic: &mut InteropContext<'_>, index: usize) -> Done<Point> {
    match if let Item::Interop(number) = ic.argument(index)? {
        ic.engine.objects.get(number as usize)
    } else {
        None
    } {
        Some(Object::Point(point)) => Ok(**point),
        _ => Err(Fault::Expected("a point of BLS12-381")),
    }
}

fn made(ic: &mut InteropContext<'_>, element: Element, is_computed: bool) -> Done<Value> {
    let is_computed = is_computed && !matches!(element, Element::Target(_));
    ic.engine.add_object(Object::Point(Point { element, is_computed }.into()))
}

/// Neo writes the target group's elements in exactly the reverse of the library's order.
pub(super) fn serialize(ic: &mut InteropContext<'_>) -> Done<Value> {
    let mut bytes = Vec::new();
    match point(ic, 0)?.element {
        Element::G1(point) => point.serialize_compressed(&mut bytes),
        Element::G2(point) => point.serialize_compressed(&mut bytes),
        Element::Target(element) => {
            element.serialize_compressed(&mut bytes).map(|()| bytes.reverse())
        }
    }
    .expect("writing to a vector cannot fail");
    Ok(bytes.into())
}

pub(super) fn deserialize(ic: &mut InteropContext<'_>) -> Done<Value> {
    let mut bytes: Vec<u8> = ic.argument(0)?;
    let element = match bytes.len() {
        48 => G1Affine::deserialize_compressed(&bytes[..]).map(Element::G1).ok(),
        96 => G2Affine::deserialize_compressed(&bytes[..]).map(Element::G2).ok(),
        576 => {
            bytes.reverse();
            Fq12::deserialize_compressed(&bytes[..]).map(Element::Target).ok()
        }
        _ => None,
    };
    made(ic, element.ok_or(Fault::Invalid("the bytes are not a point of BLS12-381"))?, false)
}

pub(super) fn equal(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (x, y) = (point(ic, 0)?, point(ic, 1)?);
    let is_same_group = std::mem::discriminant(&x.element) == std::mem::discriminant(&y.element);
    ensure(is_same_group && x.is_computed == y.is_computed, "the points are not of the same kind")?;
    Ok((x.element == y.element).into())
}

pub(super) fn add(ic: &mut InteropContext<'_>) -> Done<Value> {
    let sum = match (point(ic, 0)?.element, point(ic, 1)?.element) {
        (Element::G1(x), Element::G1(y)) => Element::G1((x + y).into_affine()),
        (Element::G2(x), Element::G2(y)) => Element::G2((x + y).into_affine()),
        (Element::Target(x), Element::Target(y)) => Element::Target(x * y),
        _ => return Err(MISMATCH),
    };
    made(ic, sum, true)
}

pub(super) fn multiply(ic: &mut InteropContext<'_>) -> Done<Value> {
    let bytes: Vec<u8> = ic.argument(1)?;
    let scalar = Fr::deserialize_compressed(&bytes[..])
        .ok()
        .filter(|_| bytes.len() == 32)
        .ok_or(Fault::Expected("a scalar of 32 bytes"))?;
    let scalar = if ic.argument(2)? { -scalar } else { scalar }.into_bigint();
    let product = match point(ic, 0)?.element {
        Element::G1(point) => Element::G1(point.mul_bigint(scalar).into_affine()),
        Element::G2(point) => Element::G2(point.mul_bigint(scalar).into_affine()),
        Element::Target(element) => Element::Target(element.pow(scalar)),
    };
    made(ic, product, true)
}

pub(super) fn pair(ic: &mut InteropContext<'_>) -> Done<Value> {
    let (Element::G1(first), Element::G2(second)) = (point(ic, 0)?.element, point(ic, 1)?.element)
    else {
        return Err(Fault::Expected("a point of G1 and one of G2"));
    };
    made(ic, Element::Target(Bls12_381::pairing(first, second).0), true)
}

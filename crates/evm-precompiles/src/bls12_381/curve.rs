//! Safe wrappers for the parts of `blst` that its Rust API leaves as C functions.
//!
//! Every call here passes references to initialised values of exactly the types that the C function
//! declares, or a byte array of the length that it reads or writes. None of the functions keeps a pointer.
#![allow(unsafe_code)]

use std::ptr;

use blst::*;

/// An element of the base field, big-endian.
pub(crate) type Element = [u8; 48];

pub(crate) type G1 = blst_p1_affine;
pub(crate) type G2 = blst_p2_affine;

/// Points in affine form. Infinity has zero coordinates, both in `blst` and in the EIP.
pub(crate) trait Group: Copy + Default + PartialEq {
    /// Base-field elements in one coordinate.
    const DEGREE: usize;

    /// `None` if the `2 * DEGREE` elements are no point of the curve.
    fn from_coordinates(elements: &[Element]) -> Option<Self>;
    fn coordinates(&self) -> Vec<Element>;
    fn is_in_subgroup(&self) -> bool;
    fn add(&self, other: &Self) -> Self;
    /// Scalars are 32 bytes each, little-endian. No point may be infinity.
    fn sum_of_multiples(points: &[Self], scalars: &[u8]) -> Self;
    /// Takes `DEGREE` elements.
    fn map_to_curve(elements: &[Element]) -> Self;

    fn is_infinity(&self) -> bool {
        *self == Self::default()
    }
}

fn fp(elements: &[Element]) -> blst_fp {
    let mut fp = blst_fp::default();
    // SAFETY: see the module's documentation.
    unsafe { blst_fp_from_bendian(&mut fp, elements[0].as_ptr()) };
    fp
}

fn fp2(elements: &[Element]) -> blst_fp2 {
    blst_fp2 { fp: [fp(elements), fp(&elements[1..])] }
}

fn element(fp: &blst_fp) -> Element {
    let mut element = [0; 48];
    // SAFETY: see the module's documentation.
    unsafe { blst_bendian_from_fp(element.as_mut_ptr(), fp) };
    element
}

macro_rules! group {
    ($affine:ty, $projective:ty, $degree:literal, $field:ident, $parts:expr,
     $on_curve:ident, $in_group:ident, $from_affine:ident, $to_affine:ident, $add:ident,
     $map:ident) => {
        impl Group for $affine {
            const DEGREE: usize = $degree;

            fn from_coordinates(elements: &[Element]) -> Option<Self> {
                let point = Self { x: $field(elements), y: $field(&elements[$degree..]) };
                // SAFETY: see the module's documentation.
                unsafe { $on_curve(&point) }.then_some(point)
            }

            fn coordinates(&self) -> Vec<Element> {
                [self.x, self.y].into_iter().flat_map($parts).map(|fp| element(&fp)).collect()
            }

            fn is_in_subgroup(&self) -> bool {
                // SAFETY: see the module's documentation.
                unsafe { $in_group(self) }
            }

            fn add(&self, other: &Self) -> Self {
                let [mut left, mut sum] = [<$projective>::default(); 2];
                let mut point = Self::default();
                // SAFETY: see the module's documentation.
                unsafe {
                    $from_affine(&mut left, self);
                    $add(&mut sum, &left, other);
                    $to_affine(&mut point, &sum);
                }
                point
            }

            fn sum_of_multiples(points: &[Self], scalars: &[u8]) -> Self {
                let mut point = Self::default();
                if !points.is_empty() {
                    // SAFETY: see the module's documentation.
                    unsafe { $to_affine(&mut point, &points.mult(scalars, 256)) };
                }
                point
            }

            fn map_to_curve(elements: &[Element]) -> Self {
                let mut mapped = <$projective>::default();
                let mut point = Self::default();
                // SAFETY: see the module's documentation. The second element is optional.
                unsafe {
                    $map(&mut mapped, &$field(elements), ptr::null());
                    $to_affine(&mut point, &mapped);
                }
                point
            }
        }
    };
}

group! {
    G1, blst_p1, 1, fp, |coordinate| [coordinate],
    blst_p1_affine_on_curve, blst_p1_affine_in_g1, blst_p1_from_affine, blst_p1_to_affine,
    blst_p1_add_or_double_affine, blst_map_to_g1
}

group! {
    G2, blst_p2, 2, fp2, |coordinate| coordinate.fp,
    blst_p2_affine_on_curve, blst_p2_affine_in_g2, blst_p2_from_affine, blst_p2_to_affine,
    blst_p2_add_or_double_affine, blst_map_to_g2
}

/// The point with this compressed encoding, if that is valid and the point is in the subgroup.
pub(crate) fn decompress_g1(bytes: &[u8; 48]) -> Option<G1> {
    let mut point = G1::default();
    // SAFETY: see the module's documentation.
    let result = unsafe { blst_p1_uncompress(&mut point, bytes.as_ptr()) };
    (result == BLST_ERROR::BLST_SUCCESS && point.is_in_subgroup()).then_some(point)
}

/// [`decompress_g1`] for G2.
pub(crate) fn decompress_g2(bytes: &[u8; 96]) -> Option<G2> {
    let mut point = G2::default();
    // SAFETY: see the module's documentation.
    let result = unsafe { blst_p2_uncompress(&mut point, bytes.as_ptr()) };
    (result == BLST_ERROR::BLST_SUCCESS && point.is_in_subgroup()).then_some(point)
}

/// Whether the product of the pairings is one.
pub(crate) fn pairings_cancel(pairs: &[(G1, G2)]) -> bool {
    let finite = pairs.iter().filter(|(p, q)| !p.is_infinity() && !q.is_infinity());
    let (firsts, seconds): (Vec<G1>, Vec<G2>) = finite.copied().unzip();
    let one = blst_fp12::default();
    firsts.is_empty() || blst_fp12::miller_loop_n(&seconds, &firsts).final_exp() == one
}

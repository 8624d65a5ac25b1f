//! The BLS12-381 curve: prices and encodings (EIP-2537).

pub(crate) mod curve;

use alloy_primitives::hex;
use curve::{Element, G1, G2, Group};

use crate::{
    Precompile, PrecompileError,
    input::{WRONG_LENGTH, records, word},
    invalid,
};

/// Adds two points of the curve over the base field.
pub const BLS12_G1_ADD: Precompile =
    Precompile { name: "BLS12_G1ADD", number: 0x0b, price: |_| 375, run: add::<G1> };

/// Sums multiples of points of G1.
pub const BLS12_G1_MSM: Precompile = Precompile {
    name: "BLS12_G1MSM",
    number: 0x0c,
    price: |input| msm_price::<G1>(input, 12_000, &G1_DISCOUNTS),
    run: msm::<G1>,
};

/// Adds two points of the curve over the extension field.
pub const BLS12_G2_ADD: Precompile =
    Precompile { name: "BLS12_G2ADD", number: 0x0d, price: |_| 600, run: add::<G2> };

/// Sums multiples of points of G2.
pub const BLS12_G2_MSM: Precompile = Precompile {
    name: "BLS12_G2MSM",
    number: 0x0e,
    price: |input| msm_price::<G2>(input, 22_500, &G2_DISCOUNTS),
    run: msm::<G2>,
};

/// Checks a product of pairings.
pub const BLS12_PAIRING: Precompile = Precompile {
    name: "BLS12_PAIRING_CHECK",
    number: 0x0f,
    price: |input| 37_700 + 32_600 * (input.len() / PAIR_SIZE) as u64,
    run: pairing,
};

/// Maps an element of the base field to G1.
pub const BLS12_MAP_FP_TO_G1: Precompile =
    Precompile { name: "BLS12_MAP_FP_TO_G1", number: 0x10, price: |_| 5_500, run: map::<G1> };

/// Maps an element of the extension field to G2.
pub const BLS12_MAP_FP2_TO_G2: Precompile =
    Precompile { name: "BLS12_MAP_FP2_TO_G2", number: 0x11, price: |_| 23_800, run: map::<G2> };

const MODULUS: Element = hex!(
    "1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab"
);
const PADDING: [u8; 16] = [0; 16];
const ELEMENT_SIZE: usize = 64;
const SCALAR_SIZE: usize = 32;
const PAIR_SIZE: usize = point_size::<G1>() + point_size::<G2>();

/// The discount tables of multi-scalar multiplication: thousandths of the full price, by number of
/// terms.
const G1_DISCOUNTS: [u16; 128] = [
    1000, 949, 848, 797, 764, 750, 738, 728, 719, 712, 705, 698, 692, 687, 682, 677, 673, 669, 665,
    661, 658, 654, 651, 648, 645, 642, 640, 637, 635, 632, 630, 627, 625, 623, 621, 619, 617, 615,
    613, 611, 609, 608, 606, 604, 603, 601, 599, 598, 596, 595, 593, 592, 591, 589, 588, 586, 585,
    584, 582, 581, 580, 579, 577, 576, 575, 574, 573, 572, 570, 569, 568, 567, 566, 565, 564, 563,
    562, 561, 560, 559, 558, 557, 556, 555, 554, 553, 552, 551, 550, 549, 548, 547, 547, 546, 545,
    544, 543, 542, 541, 540, 540, 539, 538, 537, 536, 536, 535, 534, 533, 532, 532, 531, 530, 529,
    528, 528, 527, 526, 525, 525, 524, 523, 522, 522, 521, 520, 520, 519,
];
const G2_DISCOUNTS: [u16; 128] = [
    1000, 1000, 923, 884, 855, 832, 812, 796, 782, 770, 759, 749, 740, 732, 724, 717, 711, 704,
    699, 693, 688, 683, 679, 674, 670, 666, 663, 659, 655, 652, 649, 646, 643, 640, 637, 634, 632,
    629, 627, 624, 622, 620, 618, 615, 613, 611, 609, 607, 606, 604, 602, 600, 598, 597, 595, 593,
    592, 590, 589, 587, 586, 584, 583, 582, 580, 579, 578, 576, 575, 574, 573, 571, 570, 569, 568,
    567, 566, 565, 563, 562, 561, 560, 559, 558, 557, 556, 555, 554, 553, 552, 552, 551, 550, 549,
    548, 547, 546, 545, 545, 544, 543, 542, 541, 541, 540, 539, 538, 537, 537, 536, 535, 535, 534,
    533, 532, 532, 531, 530, 530, 529, 528, 528, 527, 526, 526, 525, 524, 524,
];

const fn point_size<G: Group>() -> usize {
    2 * G::DEGREE * ELEMENT_SIZE
}

fn msm_price<G: Group>(input: &[u8], per_term: u64, discounts: &[u16; 128]) -> u64 {
    let terms = input.len() / (point_size::<G>() + SCALAR_SIZE);
    terms as u64 * per_term * u64::from(discounts[terms.clamp(1, 128) - 1]) / 1_000
}

fn add<G: Group>(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    if input.len() != 2 * point_size::<G>() {
        return Err(WRONG_LENGTH);
    }
    let (left, right) = input.split_at(point_size::<G>());
    Ok(encode(&curve_point::<G>(left)?.add(&curve_point(right)?)))
}

fn msm<G: Group>(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    if input.is_empty() {
        return Err(WRONG_LENGTH);
    }
    let mut points = Vec::new();
    let mut scalars = Vec::new();
    for term in records(input, point_size::<G>() + SCALAR_SIZE)? {
        let (point, scalar) = term.split_at(point_size::<G>());
        let point = subgroup_point::<G>(point)?;
        if !point.is_infinity() {
            points.push(point);
            scalars.extend(scalar.iter().rev());
        }
    }
    Ok(encode(&G::sum_of_multiples(&points, &scalars)))
}

fn pairing(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    if input.is_empty() {
        return Err(WRONG_LENGTH);
    }
    let pairs = records(input, PAIR_SIZE)?
        .map(|pair| pair.split_at(point_size::<G1>()))
        .map(|(first, second)| Ok((subgroup_point(first)?, subgroup_point(second)?)))
        .collect::<Result<Vec<_>, PrecompileError>>()?;
    Ok(word(&[curve::pairings_cancel(&pairs).into()]))
}

fn map<G: Group>(input: &[u8]) -> Result<Vec<u8>, PrecompileError> {
    if input.len() != G::DEGREE * ELEMENT_SIZE {
        return Err(WRONG_LENGTH);
    }
    Ok(encode(&G::map_to_curve(&elements(input)?)))
}

fn elements(bytes: &[u8]) -> Result<Vec<Element>, PrecompileError> {
    records(bytes, ELEMENT_SIZE)?
        .map(|padded| {
            let element = padded.strip_prefix(&PADDING).and_then(|rest| rest.try_into().ok());
            element.filter(|e| *e < MODULUS).ok_or(invalid("a coordinate is not in the field"))
        })
        .collect()
}

fn curve_point<G: Group>(bytes: &[u8]) -> Result<G, PrecompileError> {
    G::from_coordinates(&elements(bytes)?).ok_or(invalid("a point is not on the curve"))
}

fn subgroup_point<G: Group>(bytes: &[u8]) -> Result<G, PrecompileError> {
    let point = curve_point::<G>(bytes)?;
    point.is_in_subgroup().then_some(point).ok_or(invalid("a point is not in the subgroup"))
}

fn encode<G: Group>(point: &G) -> Vec<u8> {
    point.coordinates().iter().flat_map(|element| PADDING.iter().chain(element)).copied().collect()
}

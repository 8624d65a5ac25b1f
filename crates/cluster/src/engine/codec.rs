//! Borsh encoding of Malachite's messages, for the network and for the write-ahead log.

use std::io::{Error, ErrorKind};

use borsh::BorshSerialize;
use bytes::Bytes;
use malachite_app::{
    consensus::{LivenessMsg, ProposedValue, SignedConsensusMsg},
    streaming::StreamMessage,
    types::codec::{Codec, HasEncodedLen},
};
use malachite_sync::{RawDecidedValue, Request, Response, Status, ValueResponse};
use malachite_types::{PolkaCertificate, ValidatorProof};

use super::{Certificate, Context, Height, Part, ProposalStore};

pub(crate) fn encode(value: &impl BorshSerialize) -> Vec<u8> {
    borsh::to_vec(value).expect("no list has 2^32 items")
}

/// Malachite logs each validated value as a `ProposedValue`, which holds only the value's id. This
/// codec appends the value's bytes from the [`ProposalStore`], and puts them back on decoding.
#[derive(Clone, Default)]
pub(crate) struct BorshCodec(pub ProposalStore);

macro_rules! in_borsh {
    ($($message:ty),*) => {$(
        impl Codec<$message> for BorshCodec {
            type Error = Error;

            fn decode(&self, bytes: Bytes) -> Result<$message, Error> {
                borsh::from_slice(&bytes)
            }

            fn encode(&self, message: &$message) -> Result<Bytes, Error> {
                borsh::to_vec(message).map(Into::into)
            }
        }
    )*};
}

in_borsh!(
    Part,
    StreamMessage<Part>,
    SignedConsensusMsg<Context>,
    LivenessMsg<Context>,
    PolkaCertificate<Context>,
    Status<Context>,
    Request<Context>
);

impl Codec<ProposedValue<Context>> for BorshCodec {
    type Error = Error;

    fn decode(&self, bytes: Bytes) -> Result<ProposedValue<Context>, Error> {
        let (value, encoded): (ProposedValue<Context>, Option<Bytes>) = borsh::from_slice(&bytes)?;
        encoded.into_iter().for_each(|encoded| self.0.restore(&value, encoded));
        Ok(value)
    }

    fn encode(&self, value: &ProposedValue<Context>) -> Result<Bytes, Error> {
        borsh::to_vec(&(value, self.0.get(value.value))).map(Into::into)
    }
}

fn parts_of(response: &Response<Context>) -> (Height, Vec<(&Bytes, Certificate)>) {
    let Response::ValueResponse(ValueResponse { start_height, values }) = response;
    let values =
        values.iter().map(|it| (&it.value_bytes, (&it.certificate.trim_vote_extensions()).into()));
    (*start_height, values.collect())
}

impl Codec<Response<Context>> for BorshCodec {
    type Error = Error;

    fn decode(&self, bytes: Bytes) -> Result<Response<Context>, Error> {
        let (start, values): (Height, Vec<(Bytes, Certificate)>) = borsh::from_slice(&bytes)?;
        let values = values.into_iter().map(|(bytes, it)| RawDecidedValue::new(bytes, it.into()));
        Ok(Response::ValueResponse(ValueResponse::new(start, values.collect())))
    }

    fn encode(&self, response: &Response<Context>) -> Result<Bytes, Error> {
        borsh::to_vec(&parts_of(response)).map(Into::into)
    }
}

impl HasEncodedLen<Response<Context>> for BorshCodec {
    fn encoded_len(&self, response: &Response<Context>) -> Result<usize, Error> {
        borsh::object_length(&parts_of(response))
    }
}

/// pila does not use validator proofs: signed heartbeats identify validators.
impl Codec<ValidatorProof<Context>> for BorshCodec {
    type Error = Error;

    fn decode(&self, _: Bytes) -> Result<ValidatorProof<Context>, Error> {
        Err(ErrorKind::Unsupported.into())
    }

    fn encode(&self, _: &ValidatorProof<Context>) -> Result<Bytes, Error> {
        Err(ErrorKind::Unsupported.into())
    }
}

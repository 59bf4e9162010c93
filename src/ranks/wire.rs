//! Bytes for the things that cross between ranks in bulk. They are little-endian, with no padding.

/// A value that can be sent to another rank of the same program.
pub trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);

    /// Takes what `put` wrote off the front of `bytes`.
    fn take(bytes: &mut &[u8]) -> Self;
}

#[inline]
pub fn take_bytes<'a, const N: usize>(bytes: &mut &'a [u8]) -> &'a [u8; N] {
    let (front, rest) = bytes.split_first_chunk().expect("every rank runs the same program");
    *bytes = rest;
    front
}

pub fn pack<T: Wire>(items: &[T]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of_val(items) + 1);
    items.iter().for_each(|item| item.put(&mut bytes));
    bytes
}

pub fn unpack<T: Wire>(mut bytes: &[u8]) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || (!bytes.is_empty()).then(|| T::take(&mut bytes)))
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn take(bytes: &mut &[u8]) -> Self {
                <$number>::from_le_bytes(*take_bytes(bytes))
            }
        }
    )*};
}
numbers!(u8, u16, u32, u64, u128, f64);

impl Wire for () {
    fn put(&self, _: &mut Vec<u8>) {}

    fn take(_: &mut &[u8]) {}
}

impl Wire for bool {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    #[inline]
    fn take(bytes: &mut &[u8]) -> bool {
        u8::take(bytes) != 0
    }
}

impl<T: Wire, const N: usize> Wire for [T; N] {
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.put(out));
    }

    fn take(bytes: &mut &[u8]) -> Self {
        std::array::from_fn(|_| T::take(bytes))
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn take(bytes: &mut &[u8]) -> Self {
        bool::take(bytes).then(|| T::take(bytes))
    }
}

/// Implements `Wire` for a struct whose fields all have it.
macro_rules! wire_fields {
    ($name:ident $(<$inner:ident>)? { $($field:ident),* }) => {
        impl $(<$inner: $crate::ranks::Wire>)? $crate::ranks::Wire for $name $(<$inner>)? {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::ranks::Wire::put(&self.$field, out);)*
            }

            #[inline]
            fn take(bytes: &mut &[u8]) -> Self {
                $name { $($field: $crate::ranks::Wire::take(bytes)),* }
            }
        }
    };
}
pub(crate) use wire_fields;

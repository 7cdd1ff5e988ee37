//! What an instruction set must offer the scanner.

/// The bytes in a [`Block`], and the bits in its masks.
pub(super) const WIDTH: usize = 64;

/// 64 bytes in vector registers. In each mask, bit `n` describes byte `n`.
pub(super) trait Block: Copy {
    fn load(bytes: &[u8; WIDTH]) -> Self;

    /// The bytes that equal `byte`.
    fn equal(self, byte: u8) -> u64;

    /// The bytes that equal `one` or `other`.
    fn either(self, one: u8, other: u8) -> u64;

    /// The bytes under `limit`, which is ASCII. Bytes that are not ASCII count as under it.
    fn under(self, limit: u8) -> u64;
}

//! A zstd stream of any number of frames, as `zstd:chunked` layers are.

use std::io::{self, BufRead, ErrorKind, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::base::limits::MAX_ZSTD_WINDOW_BYTES;
use crate::base::tree::past_limit;

pub struct Frames<R> {
    input: R,
    decoder: FrameDecoder,
}

impl<R: BufRead> Frames<R> {
    pub fn new(input: R) -> Self {
        let mut decoder = FrameDecoder::new();
        decoder.set_max_window_size(MAX_ZSTD_WINDOW_BYTES);
        Self { input, decoder }
    }

    fn start_frame(&mut self) -> io::Result<()> {
        match self.decoder.reset(&mut self.input) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => io::copy(&mut (&mut self.input).take(length.into()), &mut io::sink()).map(drop),
            Err(FrameDecoderError::WindowSizeTooBig { requested, max }) => Err(past_limit(
                format_args!("its zstd window of {requested} bytes is above the limit of {max}"),
            )),
            started => started.map_err(corrupt),
        }
    }

    fn decode_block(&mut self) -> io::Result<()> {
        let one_block = BlockDecodingStrategy::UptoBlocks(1);
        self.decoder.decode_blocks(&mut self.input, one_block).map(drop).map_err(corrupt)
    }

    fn verify_checksum(&self) -> io::Result<()> {
        match self.decoder.get_checksum_from_data() {
            stated @ Some(_) if stated != self.decoder.get_calculated_checksum() => {
                Err(corrupt("its checksum does not match"))
            }
            _ => Ok(()),
        }
    }
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoder.can_collect() == 0 {
            if !self.decoder.is_finished() {
                self.decode_block()?;
                continue;
            }
            self.verify_checksum()?;
            if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.start_frame()?;
        }
        self.decoder.read(buffer)
    }
}

fn corrupt(reason: impl std::fmt::Display) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("corrupt zstd stream: {reason}"))
}

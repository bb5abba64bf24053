//! Runs a fallible iterator on a background thread, with a bounded buffer.

use std::sync::mpsc;
use std::{io, iter, mem, panic, thread};

/// Number of items in one channel message.
const CHUNK_SIZE: usize = 1 << 10;
/// Capacity of the channel, in messages.
const CHANNEL_CAPACITY: usize = 128;

/// Advances `items` on a new thread, and returns them in order, up to and including the first error.
pub(super) fn spawn_reader<T: Send + 'static, E: Send + 'static>(
    items: impl Iterator<Item = Result<T, E>> + Send + 'static,
) -> io::Result<impl Iterator<Item = Result<T, E>>> {
    let (sender, receiver) = mpsc::sync_channel(CHANNEL_CAPACITY);
    let reader = thread::Builder::new().spawn(move || {
        let mut chunk = Vec::with_capacity(CHUNK_SIZE);
        for item in items {
            chunk.push(item);
            if chunk.last().is_some_and(Result::is_err) {
                break;
            }
            if chunk.len() == CHUNK_SIZE {
                let full_chunk = mem::replace(&mut chunk, Vec::with_capacity(CHUNK_SIZE));
                if sender.send(full_chunk).is_err() {
                    return;
                }
            }
        }
        sender.send(chunk).ok();
    })?;
    // A panic closes the channel too. Propagate it, so that it is not mistaken for the end of the input.
    let join_reader = iter::once_with(|| match reader.join() {
        Ok(()) => None,
        Err(payload) => panic::resume_unwind(payload),
    });
    Ok(receiver.into_iter().flatten().chain(join_reader.flatten()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_keep_their_order_up_to_the_first_error() {
        const ERROR_INDEX: usize = 3 * CHUNK_SIZE + 1;
        let items = (0..).map(|index| match index {
            ERROR_INDEX => Err(index),
            _ => Ok(index),
        });
        let expected = items.clone().take(ERROR_INDEX + 1);
        assert!(spawn_reader(items).unwrap().eq(expected));
    }

    #[test]
    #[should_panic(expected = "in the reader")]
    fn a_panic_is_propagated() {
        let items = iter::from_fn(|| panic!("in the reader"));
        spawn_reader::<(), ()>(items).unwrap().next();
    }
}

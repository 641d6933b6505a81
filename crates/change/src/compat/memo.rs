//! Answers that the rules' threads share.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard};

use foldhash::HashMap;

pub struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// No lock is held while an answer is worked out, so that may ask for others.
    pub fn get_or(&self, key: K, answer: impl FnOnce() -> V) -> V {
        let known = self.lock().get(&key).cloned();
        known.unwrap_or_else(|| {
            let value = answer();
            self.lock().insert(key, value.clone());
            value
        })
    }

    pub fn lock(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().expect("no rule panics")
    }
}

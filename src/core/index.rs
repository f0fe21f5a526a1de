//! Integers that index one kind of thing.

macro_rules! typed_index {
    ($(#[$doc:meta])* $name:ident($inner:ty)) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name(pub $inner);

        impl $name {
            /// The one at this position.
            pub fn new(index: usize) -> Self {
                Self(index as $inner)
            }

            /// The position.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.0, out)
            }
        }

        typed_index!(@container $name, Vec<T>);
        typed_index!(@container $name, [T]);
    };
    (@container $name:ident, $container:ty) => {
        impl<T> std::ops::Index<$name> for $container {
            type Output = T;

            fn index(&self, at: $name) -> &T {
                &self[at.0 as usize]
            }
        }

        impl<T> std::ops::IndexMut<$name> for $container {
            fn index_mut(&mut self, at: $name) -> &mut T {
                &mut self[at.0 as usize]
            }
        }
    };
}

pub(crate) use typed_index;

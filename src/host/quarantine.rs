//! Moving skills out of an agent's reach, and back.

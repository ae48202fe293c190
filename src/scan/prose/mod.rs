//! What a text tells the agent to do.

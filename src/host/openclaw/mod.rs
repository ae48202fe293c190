//! Finding an OpenClaw install the way OpenClaw does.

"""Result sinks: files and sockets."""

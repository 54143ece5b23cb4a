/* The server that a file stands for, when its lines name none. */
#pragma once

#include "base/containers/buffer.h"

/* Appends the name of `path`, without what rotation and compression added to it. It has no folder,
 * unless that is all that tells it from another of `paths`. */
void file_server_name(struct buffer *name, const char *path, char **paths);

/* Whether they are two periods of one log, as a.log and a.log.1.gz are, and a.log.gz is not. */
bool file_server_are_rotations(const char *first, const char *second);

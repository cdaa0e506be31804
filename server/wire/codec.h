/* Lets the generated structs read from a request and write to a reply. One for each thread: c_glib
 * leaks a little with every protocol that it makes, and its own memory buffer is quadratic. */
#pragma once

#include "server/wire/cursor.h"
#include "server/wire/writer.h"

typedef struct HbrCodec HbrCodec;

HbrCodec *hbr_codec_new (void);
void hbr_codec_free (HbrCodec *codec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (HbrCodec, hbr_codec_free)

/* Moves past a struct that has passed the guard. Returns: (transfer full): an object of @type, or
 * NULL with an HBR_WIRE_ERROR. */
gpointer hbr_codec_read (HbrCodec *codec, HbrCursor *cursor, GType type, GError **error);

void hbr_codec_write (HbrCodec *codec, HbrWriter *writer, gpointer object);

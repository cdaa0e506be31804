/* A TCP byte stream on one loop, possibly under TLS or GSS wrapping. An idle stream holds no
 * buffers. */
#pragma once

#include "common/buffer.h"
#include "common/loop.h"

typedef struct HbrStream HbrStream;

/* A handler is never called from inside one of the functions below, and may free the stream. */
typedef struct
{
  /* hbr_stream_peek () has more than before. */
  void (*on_input) (gpointer data);
  /* The peer closed (@error is NULL) or the stream broke. Only hbr_stream_free () is left. */
  void (*on_end) (const GError *error, gpointer data);
  /* (nullable): output that had to wait has all been written. */
  void (*on_drained) (gpointer data);
} HbrStreamHandler;

/* Closes the socket; no handler is called afterwards. */
void hbr_stream_free (HbrStream *stream);

/* Starts reading. Input that is already there is not announced again. */
void hbr_stream_set_handler (HbrStream *stream, const HbrStreamHandler *handler, gpointer data);

/* Returns: the unconsumed input, valid until it is consumed or control returns to the loop. */
HbrSlice hbr_stream_peek (HbrStream *stream);
void hbr_stream_consume (HbrStream *stream, gsize count);

/* Takes over the contents of @bytes, leaving it empty, and writes at once what the socket takes. */
void hbr_stream_send (HbrStream *stream, HbrBuffer *bytes);

/* Writes Thrift values, binary or compact, straight into a buffer. Inline, as every cell of every
 * result passes through here. */
#pragma once

#include "common/buffer.h"
#include "server/wire/guard.h"

#include <thrift/c_glib/protocol/thrift_protocol.h>

typedef struct
{
  HbrBuffer *buffer;
  gboolean compact;
} HbrWriter;

/* The compact protocol's code for each ThriftType; for T_BOOL, that of true. */
extern const guint8 hbr_compact_codes[16];

void hbr_write_message_header (HbrWriter *writer, HbrProtocol protocol, ThriftMessageType type,
                               HbrSlice name, gint32 sequence_id);
void hbr_write_list_header (HbrWriter *writer, ThriftType element, gsize count);
void hbr_write_map_header (HbrWriter *writer, ThriftType key, ThriftType value, gsize count);

static inline void
hbr_write_byte (HbrWriter *writer, guint8 value)
{
  *hbr_buffer_reserve (writer->buffer, 1) = value;
  writer->buffer->length++;
}

static inline guint8 *
hbr_store_zigzag (guint8 *bytes, gint64 value)
{
  return hbr_store_varint (bytes, (guint64)value << 1 ^ (value < 0 ? G_MAXUINT64 : 0));
}

static inline void
hbr_write_i32 (HbrWriter *writer, gint32 value)
{
  guint8 *at = hbr_buffer_reserve (writer->buffer, HBR_MAX_VARINT_BYTES);

  at = writer->compact ? hbr_store_zigzag (at, value) : hbr_store_u32 (at, (guint32)value);
  hbr_buffer_commit (writer->buffer, at);
}

static inline void
hbr_write_i64 (HbrWriter *writer, gint64 value)
{
  guint8 *at = hbr_buffer_reserve (writer->buffer, HBR_MAX_VARINT_BYTES);

  at = writer->compact ? hbr_store_zigzag (at, value) : hbr_store_u64 (at, (guint64)value);
  hbr_buffer_commit (writer->buffer, at);
}

/* The length of a binary value. Returns: room for its bytes, to fill and commit. */
static inline guint8 *
hbr_write_length (HbrWriter *writer, gsize length)
{
  guint8 *at = hbr_buffer_reserve (writer->buffer, HBR_MAX_VARINT_BYTES + length);

  return writer->compact ? hbr_store_varint (at, length) : hbr_store_u32 (at, (guint32)length);
}

static inline void
hbr_write_binary (HbrWriter *writer, HbrSlice value)
{
  hbr_buffer_commit (writer->buffer,
                     hbr_store_slice (hbr_write_length (writer, value.length), value));
}

/* An element of a list. */
static inline void
hbr_write_bool (HbrWriter *writer, gboolean value)
{
  hbr_write_byte (writer, value ? 1 : writer->compact ? 2 : 0);
}

/* The compact protocol counts field ids from the struct's @previous one, or from 0. */
static inline void
hbr_write_field_code (HbrWriter *writer, guint8 code, guint8 id, guint8 previous)
{
  guint8 *at = hbr_buffer_reserve (writer->buffer, 3);

  if (writer->compact && id > previous && id - previous < 16)
    *at++ = (guint8)((id - previous) << 4 | code);
  else
    {
      *at++ = code;
      at = writer->compact ? hbr_store_zigzag (at, id) : hbr_store_u16 (at, id);
    }
  hbr_buffer_commit (writer->buffer, at);
}

static inline void
hbr_write_field (HbrWriter *writer, ThriftType type, guint8 id, guint8 previous)
{
  hbr_write_field_code (writer, writer->compact ? hbr_compact_codes[type] : (guint8)type, id,
                        previous);
}

static inline void
hbr_write_binary_field (HbrWriter *writer, guint8 id, guint8 previous, HbrSlice value)
{
  hbr_write_field (writer, T_STRING, id, previous);
  hbr_write_binary (writer, value);
}

static inline void
hbr_write_bool_field (HbrWriter *writer, guint8 id, guint8 previous, gboolean value)
{
  hbr_write_field_code (writer, !writer->compact ? T_BOOL : value ? 1 : 2, id, previous);
  if (!writer->compact)
    hbr_write_bool (writer, value);
}

static inline void
hbr_write_stop (HbrWriter *writer)
{
  hbr_write_byte (writer, T_STOP);
}

#include "server/wire/writer.h"

#define BINARY_VERSION 0x80010000u
#define COMPACT_MAGIC 0x82
#define COMPACT_VERSION 1

const guint8 hbr_compact_codes[16] = {
  [T_BOOL] = 1,   [T_BYTE] = 3, [T_I16] = 4,  [T_I32] = 5,  [T_I64] = 6,     [T_DOUBLE] = 7,
  [T_STRING] = 8, [T_LIST] = 9, [T_SET] = 10, [T_MAP] = 11, [T_STRUCT] = 12,
};

static void
write_size (HbrWriter *writer, gsize size)
{
  guint8 *at = hbr_buffer_reserve (writer->buffer, HBR_MAX_VARINT_BYTES);

  at = writer->compact ? hbr_store_varint (at, size) : hbr_store_u32 (at, (guint32)size);
  hbr_buffer_commit (writer->buffer, at);
}

void
hbr_write_message_header (HbrWriter *writer, HbrProtocol protocol, ThriftMessageType type,
                          HbrSlice name, gint32 sequence_id)
{
  switch (protocol)
    {
    case HBR_PROTOCOL_BINARY:
      hbr_buffer_append_u32 (writer->buffer, BINARY_VERSION | type);
      hbr_write_binary (writer, name);
      hbr_write_i32 (writer, sequence_id);
      break;
    case HBR_PROTOCOL_OLD_BINARY:
      hbr_write_binary (writer, name);
      hbr_write_byte (writer, (guint8)type);
      hbr_write_i32 (writer, sequence_id);
      break;
    case HBR_PROTOCOL_COMPACT:
      hbr_write_byte (writer, COMPACT_MAGIC);
      hbr_write_byte (writer, (guint8)(type << 5 | COMPACT_VERSION));
      write_size (writer, (guint32)sequence_id);
      hbr_write_binary (writer, name);
      break;
    }
}

void
hbr_write_list_header (HbrWriter *writer, ThriftType element, gsize count)
{
  hbr_write_byte (writer, writer->compact
                              ? (guint8)(MIN (count, 15) << 4 | hbr_compact_codes[element])
                              : (guint8)element);
  if (!writer->compact || count >= 15)
    write_size (writer, count);
}

void
hbr_write_map_header (HbrWriter *writer, ThriftType key, ThriftType value, gsize count)
{
  if (!writer->compact)
    {
      hbr_write_byte (writer, (guint8)key);
      hbr_write_byte (writer, (guint8)value);
    }
  write_size (writer, count);
  if (writer->compact && count > 0)
    hbr_write_byte (writer, (guint8)(hbr_compact_codes[key] << 4 | hbr_compact_codes[value]));
}

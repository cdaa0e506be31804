#include "shell/parameters.h"

#include "shell/formatters.h"

/* clang-format off */
#define TYPE(kind, expects) { hbr_is_##kind, expects, 0, 0 }
#define RANGE(kind, expects, minimum, maximum) { hbr_is_##kind, expects, minimum, maximum }
/* clang-format on */

#define BYTES TYPE (bytes, "a string")
#define NAME TYPE (name, "a string without \\x00")
#define NAMES TYPE (name_list, "a name or a [list] of them")
#define CLASS TYPE (name, "a Java class's full name")
#define COLUMNS TYPE (list, "'family[:qualifier[:formatter]]', or a [list] of them")
#define REGION_KEY TYPE (region_key, "a row key")
#define MAP TYPE (map, "{'key' => 'value', ...}")
#define CHOICE(choices) TYPE (choice, choices)
#define BOOLEAN CHOICE ("true or false")
#define CODEC CHOICE ("NONE or GZ or LZ4 or LZO or SNAPPY or BZIP2 or ZSTD or LZMA or BROTLI")
#define NUMBER(minimum, maximum)                                                                   \
  RANGE (number, "a number from " #minimum " to " #maximum, minimum, maximum)
#define COUNT(minimum) NUMBER (minimum, 2147483647)
#define MEGABYTES RANGE (number, "a number of megabytes", 0, G_MAXINT64)
#define SIZE(minimum, maximum) RANGE (size, "bytes, or a size such as '64 KB'", minimum, maximum)

#define ROW_RANGES (HBR_SCAN_OPTIONS | HBR_COUNT_OPTIONS)
#define SHOWN_READS (HBR_GET_OPTIONS | HBR_SCAN_OPTIONS)
#define READS (HBR_GET_OPTIONS | ROW_RANGES)
#define MUTATIONS (HBR_WRITE_OPTIONS | HBR_DELETE_OPTIONS)

static const HbrParameter parameters[] = {
  { "TABLE", HBR_POSITIONAL, NAME },
  { "NEW_TABLE", HBR_POSITIONAL, NAME },
  { "NAMESPACE", HBR_POSITIONAL, NAME },
  { "SNAPSHOT", HBR_POSITIONAL, NAME },
  { "REGEX", HBR_POSITIONAL, TYPE (name, "a regular expression") },
  { "TABLE_REGEX", HBR_POSITIONAL, TYPE (name, "a regular expression") },
  { "COMMAND", HBR_POSITIONAL, NAME },
  { "FAMILY", HBR_POSITIONAL, NAME },
  { "ROW", HBR_POSITIONAL, BYTES },
  { "COLUMN", HBR_POSITIONAL, TYPE (bytes, "'family:qualifier' or 'family'") },
  { "VALUE", HBR_POSITIONAL, TYPE (bytes, "a string or a number") },
  { "AMOUNT", HBR_POSITIONAL, RANGE (number, "a 64-bit integer", G_MININT64, G_MAXINT64) },
  { "TARGET", HBR_POSITIONAL, TYPE (region_key, "a table, or a region's full or encoded name") },
  { "KEY", HBR_POSITIONAL, REGION_KEY },
  { "TYPE", HBR_POSITIONAL, CHOICE ("NORMAL") },
  { "FORMAT", HBR_POSITIONAL, CHOICE ("summary or simple or detailed") },
  { "FIELDS", HBR_POSITIONAL,
    TYPE (choice_list,
          "SERVER_NAME or REGION_NAME or START_KEY or END_KEY or SIZE or REQ or LOCALITY") },

  { "COLUMN", READS, COLUMNS },
  { "COLUMNS", READS | HBR_POSITIONAL, COLUMNS },
  { "VERSIONS", SHOWN_READS, COUNT (1) },
  { "TIMESTAMP", READS | HBR_POSITIONAL,
    RANGE (timestamp, "milliseconds since 1970, or a time such as '2024-05-01T12:30:00.250'", 0,
           G_MAXINT64 - 1) },
  { "TIMERANGE", READS,
    RANGE (time_range, "[FROM, BEFORE], two timestamps in order", 0, G_MAXINT64) },
  { "FILTER", READS, TYPE (filter, "a filter, such as \"PrefixFilter('a')\"") },
  { "STARTROW", ROW_RANGES, BYTES },
  { "STOPROW", ROW_RANGES, BYTES },
  { "ENDROW", ROW_RANGES, BYTES },
  { "ROWPREFIXFILTER", ROW_RANGES, BYTES },
  { "ROWPREFIXFILTER", HBR_PREFIX_DELETE_OPTIONS,
    TYPE (not_empty, "a string that is not empty; truncate removes all rows") },
  { "LIMIT", HBR_SCAN_OPTIONS, COUNT (1) },
  { "REVERSED", HBR_SCAN_OPTIONS, BOOLEAN },
  { "RAW", HBR_SCAN_OPTIONS, BOOLEAN },
  { "CACHE", ROW_RANGES | HBR_PREFIX_DELETE_OPTIONS, COUNT (1) },
  { "CACHE_BLOCKS", ROW_RANGES, BOOLEAN },
  { "INTERVAL", HBR_COUNT_OPTIONS | HBR_POSITIONAL, COUNT (1) },
  { "FORMATTER", SHOWN_READS, CHOICE (HBR_FORMATTER_NAMES) },
  { "FORMATTER_CLASS", SHOWN_READS, CHOICE (HBR_FORMATTER_CLASS " or Bytes") },
  { "MAXLENGTH", SHOWN_READS, COUNT (1) },
  { "CONSISTENCY", READS, CHOICE ("STRONG or TIMELINE") },
  { "REGION_REPLICA_ID", READS, COUNT (0) },
  { "ISOLATION_LEVEL", HBR_SCAN_OPTIONS, CHOICE ("READ_COMMITTED or READ_UNCOMMITTED") },
  { "READ_TYPE", HBR_SCAN_OPTIONS, CHOICE ("DEFAULT or STREAM or PREAD") },
  { "AUTHORIZATIONS", READS, NAMES },

  { "TTL", HBR_WRITE_OPTIONS, RANGE (number, "a positive number of milliseconds", 1, G_MAXINT64) },
  { "VISIBILITY", MUTATIONS, TYPE (name, "labels joined by &, | and !") },
  { "ATTRIBUTES", READS | MUTATIONS, TYPE (bytes_map, "{'key' => 'value', ...}") },

  { "SPLITS", HBR_SPLIT_OPTIONS, TYPE (region_key_list, "a [list] of row keys") },
  { "SPLITS_FILE", HBR_SPLIT_OPTIONS,
    TYPE (name, "the name of a file with a row key on each line") },
  { "NUMREGIONS", HBR_SPLIT_OPTIONS, NUMBER (2, 1000000) },
  { "SPLITALGO", HBR_SPLIT_OPTIONS,
    TYPE (split_algorithm, "HexStringSplit or DecimalStringSplit or UniformSplit") },
  { "NAME", HBR_SCHEMA_OPTIONS, NAMES },
  { "METHOD", HBR_ALTER_OPTIONS,
    CHOICE (
        "delete or table_att or table_att_unset or table_conf_unset or table_remove_coprocessor") },
  { "METHOD", HBR_CREATE_OPTIONS, CHOICE ("table_att") },
  { "DELETE", HBR_ALTER_OPTIONS, NAME },
  { "CLASSNAME", HBR_ALTER_OPTIONS, NAMES },
  { "REOPEN_REGIONS", HBR_ALTER_OPTIONS, CHOICE ("true") },
  { "CONFIGURATION", HBR_SCHEMA_OPTIONS, MAP },
  { "METADATA", HBR_SCHEMA_OPTIONS, MAP },
  { "COPROCESSOR", HBR_SCHEMA_OPTIONS,
    TYPE (name_or_hash, "'jar|class|priority|key=value,...', or {CLASSNAME => ...}") },
  { "ENCRYPTION_KEY", HBR_SCHEMA_OPTIONS,
    TYPE (nothing, "left out, since it needs the master key; HBase then makes random keys") },

  { "CLASSNAME", HBR_COPROCESSOR_FIELDS, CLASS },
  { "JAR_PATH", HBR_COPROCESSOR_FIELDS, NAME },
  { "PRIORITY", HBR_COPROCESSOR_FIELDS, COUNT (0) },
  { "PROPERTIES", HBR_COPROCESSOR_FIELDS, MAP },

  { "VERSIONS", HBR_FAMILY_SETTINGS, COUNT (1) },
  { "MIN_VERSIONS", HBR_FAMILY_SETTINGS, COUNT (0) },
  { "TTL", HBR_FAMILY_SETTINGS,
    RANGE (duration, "seconds, a span such as '30 DAYS', or 'FOREVER'", 1, G_MAXINT32) },
  { "KEEP_DELETED_CELLS", HBR_FAMILY_SETTINGS, CHOICE ("TRUE or FALSE or TTL") },
  { "NEW_VERSION_BEHAVIOR", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "COMPRESSION", HBR_FAMILY_SETTINGS, CODEC },
  { "COMPRESSION_COMPACT", HBR_FAMILY_SETTINGS, CODEC },
  { "COMPRESSION_COMPACT_MAJOR", HBR_FAMILY_SETTINGS, CODEC },
  { "COMPRESSION_COMPACT_MINOR", HBR_FAMILY_SETTINGS, CODEC },
  { "COMPRESS_TAGS", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "DATA_BLOCK_ENCODING", HBR_FAMILY_SETTINGS,
    CHOICE ("NONE or PREFIX or DIFF or FAST_DIFF or ROW_INDEX_V1") },
  { "INDEX_BLOCK_ENCODING", HBR_FAMILY_SETTINGS, CHOICE ("NONE or PREFIX_TREE") },
  { "BLOOMFILTER", HBR_FAMILY_SETTINGS,
    CHOICE ("NONE or ROW or ROWCOL or ROWPREFIX_FIXED_LENGTH") },
  { "BLOCKSIZE", HBR_FAMILY_SETTINGS, SIZE (1, G_MAXINT32) },
  { "BLOCKCACHE", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "CACHE_DATA_ON_WRITE", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "CACHE_INDEX_ON_WRITE", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "CACHE_BLOOMS_ON_WRITE", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "EVICT_BLOCKS_ON_CLOSE", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "PREFETCH_BLOCKS_ON_OPEN", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "IN_MEMORY", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "IN_MEMORY_COMPACTION", HBR_FAMILY_SETTINGS, CHOICE ("NONE or BASIC or EAGER or ADAPTIVE") },
  { "IS_MOB", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "MOB_THRESHOLD", HBR_FAMILY_SETTINGS, SIZE (0, G_MAXINT64) },
  { "MOB_COMPACT_PARTITION_POLICY", HBR_FAMILY_SETTINGS, CHOICE ("DAILY or WEEKLY or MONTHLY") },
  { "ENCRYPTION", HBR_FAMILY_SETTINGS, TYPE (upper_name, "a cipher, such as 'AES'") },
  { "STORAGE_POLICY", HBR_FAMILY_SETTINGS,
    TYPE (upper_name, "a policy of HDFS, such as 'ALL_SSD'") },
  { "DFS_REPLICATION", HBR_FAMILY_SETTINGS, NUMBER (0, 32767) },
  { "REPLICATION_SCOPE", HBR_FAMILY_SETTINGS, CHOICE ("0 or 1") },

  { "MAX_FILESIZE", HBR_TABLE_SETTINGS, SIZE (1, G_MAXINT64) },
  { "MEMSTORE_FLUSHSIZE", HBR_TABLE_SETTINGS, SIZE (1, G_MAXINT64) },
  { "DURABILITY", HBR_TABLE_SETTINGS,
    CHOICE ("USE_DEFAULT or SKIP_WAL or ASYNC_WAL or SYNC_WAL or FSYNC_WAL") },
  { "READONLY", HBR_TABLE_SETTINGS, BOOLEAN },
  { "COMPACTION_ENABLED", HBR_TABLE_SETTINGS, BOOLEAN },
  { "SPLIT_ENABLED", HBR_TABLE_SETTINGS, BOOLEAN },
  { "MERGE_ENABLED", HBR_TABLE_SETTINGS, BOOLEAN },
  { "SPLIT_POLICY", HBR_TABLE_SETTINGS, CLASS },
  { "FLUSH_POLICY", HBR_TABLE_SETTINGS, CLASS },
  { "NORMALIZATION_ENABLED", HBR_TABLE_SETTINGS, BOOLEAN },
  { "NORMALIZER_TARGET_REGION_COUNT", HBR_TABLE_SETTINGS, COUNT (0) },
  { "NORMALIZER_TARGET_REGION_SIZE", HBR_TABLE_SETTINGS, MEGABYTES },
  { "NORMALIZER_TARGET_REGION_SIZE_MB", HBR_TABLE_SETTINGS, MEGABYTES },
  { "REGION_REPLICATION", HBR_TABLE_SETTINGS, COUNT (1) },
  { "REGION_MEMSTORE_REPLICATION", HBR_TABLE_SETTINGS, BOOLEAN },
  { "ERASURE_CODING_POLICY", HBR_TABLE_SETTINGS,
    TYPE (name, "a policy of HDFS, such as 'RS-6-3-1024k'") },
  { "PRIORITY", HBR_TABLE_SETTINGS, RANGE (number, "a 32-bit integer", G_MININT32, G_MAXINT32) },
  { "OWNER", HBR_TABLE_SETTINGS, TYPE (name, "a user's name") },

  { "SERVER_NAME", HBR_REGION_OPTIONS | HBR_POSITIONAL,
    TYPE (name, "the start of a server's name") },
  { "LOCALITY_THRESHOLD", HBR_REGION_OPTIONS,
    TYPE (share, "the highest locality to show, from 0 to 1") },
  { "SKIP_FLUSH", HBR_SNAPSHOT_OPTIONS, BOOLEAN },
  { "RESTORE_ACL", HBR_CLONE_OPTIONS, BOOLEAN },
};

const HbrParameter *
hbr_parameter_find (const char *name, guint groups)
{
  for (gsize i = 0; i < G_N_ELEMENTS (parameters); i++)
    if ((parameters[i].groups & groups) && g_ascii_strcasecmp (parameters[i].name, name) == 0)
      return &parameters[i];
  return NULL;
}

gboolean
hbr_parameter_is_in (const char *name, guint groups)
{
  const HbrParameter *parameter = hbr_parameter_find (name, groups);

  return parameter != NULL && strcmp (parameter->name, name) == 0;
}

GPtrArray *
hbr_parameter_names (guint groups)
{
  GPtrArray *names = g_ptr_array_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (parameters); i++)
    if (parameters[i].groups & groups)
      g_ptr_array_add (names, (gpointer)parameters[i].name);
  return names;
}

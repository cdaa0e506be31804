#include "shell/parameters.h"

#include <string.h>

#include "shell/syntax.h"
#include "shell/units.h"

typedef struct Parameter Parameter;

/* Checks a value, and brings it into its standard form. */
typedef gboolean Check (const Parameter *parameter, HbrValue *value);

struct Parameter
{
  const char *name;
  guint groups;
  Check *check;
  const char *expects; /* completes "NAME must be ..."; for a choice, the choices */
  gint64 minimum;
  gint64 maximum;
};

static gboolean
is_bytes (const Parameter *parameter, HbrValue *value)
{
  return value->kind == HBR_VALUE_TEXT;
}

static gboolean
is_name (const Parameter *parameter, HbrValue *value)
{
  return is_bytes (parameter, value) && strlen (value->text->str) == value->text->len;
}

static gboolean
is_filter (const Parameter *parameter, HbrValue *value)
{
  hbr_straighten_quotes (value->text);
  return is_bytes (parameter, value);
}

static gboolean
is_number (const Parameter *parameter, HbrValue *value)
{
  return is_name (parameter, value)
         && g_ascii_string_to_signed (value->text->str, 10, parameter->minimum, parameter->maximum,
                                      &value->number, NULL);
}

static gboolean
is_quantity (const Parameter *parameter, HbrValue *value,
             gboolean (*parse) (const char *, gint64 *))
{
  if (!is_name (parameter, value) || !parse (value->text->str, &value->number))
    return FALSE;
  g_string_printf (value->text, "%" G_GINT64_FORMAT, value->number);
  return is_number (parameter, value);
}

static gboolean
is_duration (const Parameter *parameter, HbrValue *value)
{
  return is_quantity (parameter, value, hbr_parse_seconds);
}

static gboolean
is_size (const Parameter *parameter, HbrValue *value)
{
  return is_quantity (parameter, value, hbr_parse_size);
}

static gboolean
is_timestamp (const Parameter *parameter, HbrValue *value)
{
  return is_quantity (parameter, value, hbr_parse_timestamp);
}

static gboolean
is_choice (const Parameter *parameter, HbrValue *value)
{
  g_auto (GStrv) choices = g_strsplit (parameter->expects, " or ", -1);

  for (gsize i = 0; is_name (parameter, value) && choices[i] != NULL; i++)
    if (g_ascii_strcasecmp (value->text->str, choices[i]) == 0)
      {
        g_string_assign (value->text, choices[i]);
        value->number = strcmp (choices[i], "true") == 0;
        return TRUE;
      }
  return FALSE;
}

static gboolean
holds_only (const Parameter *parameter, HbrValue *value, HbrValueKind kind, Check *check)
{
  gboolean valid = value->kind == kind;

  for (guint i = 0; valid && i < value->items->len; i++)
    valid = check (parameter, hbr_value_at (value, i));
  return valid;
}

/* One string counts as a list of one. */
static gboolean
is_list (const Parameter *parameter, HbrValue *value)
{
  if (value->kind == HBR_VALUE_TEXT)
    {
      HbrValue *item = hbr_value_new (HBR_VALUE_TEXT);

      g_string_append_len (item->text, value->text->str, (gssize)value->text->len);
      g_ptr_array_add (value->items, item);
      value->kind = HBR_VALUE_LIST;
    }
  return holds_only (parameter, value, HBR_VALUE_LIST, is_bytes);
}

static gboolean
is_time_range (const Parameter *parameter, HbrValue *value)
{
  return holds_only (parameter, value, HBR_VALUE_LIST, is_timestamp) && value->items->len == 2
         && hbr_value_at (value, 0)->number <= hbr_value_at (value, 1)->number;
}

static gboolean
is_map (const Parameter *parameter, HbrValue *value)
{
  return holds_only (parameter, value, HBR_VALUE_HASH, is_name);
}

#define BYTES is_bytes, "a string", 0, 0
#define NAME is_name, "a string without \\x00", 0, 0
#define LIST is_list, "a string or a [list] of them", 0, 0
#define MAP is_map, "{'key' => 'value', ...}", 0, 0
#define CHOICE(choices) is_choice, choices, 0, 0
#define BOOLEAN CHOICE ("true or false")
#define COUNT(minimum) is_number, "a number from " #minimum " to 2147483647", minimum, G_MAXINT32
#define SIZE(maximum) is_size, "bytes, or a size such as '64 KB'", 1, maximum

#define ROW_RANGES (HBR_SCAN_OPTIONS | HBR_COUNT_OPTIONS)
#define READS (HBR_GET_OPTIONS | ROW_RANGES)
#define SCHEMAS (HBR_CREATE_OPTIONS | HBR_ALTER_OPTIONS)

static const Parameter parameters[] = {
  { "TABLE", HBR_POSITIONAL, NAME },
  { "NAMESPACE", HBR_POSITIONAL, NAME },
  { "REGEX", HBR_POSITIONAL, NAME },
  { "COMMAND", HBR_POSITIONAL, NAME },
  { "FAMILY", HBR_POSITIONAL, NAME },
  { "ROW", HBR_POSITIONAL, BYTES },
  { "COLUMN", HBR_POSITIONAL, BYTES },
  { "VALUE", HBR_POSITIONAL, BYTES },
  { "AMOUNT", HBR_POSITIONAL, is_number, "a 64-bit integer", G_MININT64, G_MAXINT64 },

  { "COLUMN", READS, LIST },
  { "COLUMNS", READS | HBR_POSITIONAL, LIST },
  { "VERSIONS", HBR_GET_OPTIONS | HBR_SCAN_OPTIONS, COUNT (1) },
  { "TIMESTAMP", READS | HBR_POSITIONAL, is_timestamp,
    "milliseconds since 1970, or a time such as '2024-05-01T12:30:00.250'", 0, G_MAXINT64 - 1 },
  { "TIMERANGE", READS, is_time_range, "[FROM, BEFORE], two timestamps in order", 0, G_MAXINT64 },
  { "FILTER", READS, is_filter, "a filter, such as \"PrefixFilter('a')\"", 0, 0 },
  { "STARTROW", ROW_RANGES, BYTES },
  { "STOPROW", ROW_RANGES, BYTES },
  { "ENDROW", ROW_RANGES, BYTES },
  { "ROWPREFIXFILTER", ROW_RANGES, BYTES },
  { "LIMIT", HBR_SCAN_OPTIONS, COUNT (1) },
  { "REVERSED", HBR_SCAN_OPTIONS, BOOLEAN },
  { "RAW", HBR_SCAN_OPTIONS, BOOLEAN },
  { "CACHE", ROW_RANGES, COUNT (1) },
  { "CACHE_BLOCKS", ROW_RANGES, BOOLEAN },
  { "INTERVAL", HBR_COUNT_OPTIONS | HBR_POSITIONAL, COUNT (1) },

  { "NAME", SCHEMAS, NAME },
  { "SPLITS", HBR_CREATE_OPTIONS, LIST },
  { "METHOD", HBR_ALTER_OPTIONS, CHOICE ("delete or table_att or table_att_unset") },
  { "DELETE", HBR_ALTER_OPTIONS, NAME },
  { "CONFIGURATION", SCHEMAS, MAP },
  { "METADATA", SCHEMAS, MAP },

  { "VERSIONS", HBR_FAMILY_SETTINGS, COUNT (1) },
  { "MIN_VERSIONS", HBR_FAMILY_SETTINGS, COUNT (0) },
  { "TTL", HBR_FAMILY_SETTINGS, is_duration, "seconds, a span such as '30 DAYS', or 'FOREVER'", 1,
    G_MAXINT32 },
  { "KEEP_DELETED_CELLS", HBR_FAMILY_SETTINGS, CHOICE ("TRUE or FALSE or TTL") },
  { "COMPRESSION", HBR_FAMILY_SETTINGS,
    CHOICE ("NONE or GZ or LZ4 or LZO or SNAPPY or BZIP2 or ZSTD") },
  { "DATA_BLOCK_ENCODING", HBR_FAMILY_SETTINGS,
    CHOICE ("NONE or PREFIX or DIFF or FAST_DIFF or ROW_INDEX_V1") },
  { "INDEX_BLOCK_ENCODING", HBR_FAMILY_SETTINGS, CHOICE ("NONE or PREFIX_TREE") },
  { "BLOOMFILTER", HBR_FAMILY_SETTINGS,
    CHOICE ("NONE or ROW or ROWCOL or ROWPREFIX_FIXED_LENGTH") },
  { "BLOCKSIZE", HBR_FAMILY_SETTINGS, SIZE (G_MAXINT32) },
  { "BLOCKCACHE", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "IN_MEMORY", HBR_FAMILY_SETTINGS, BOOLEAN },
  { "REPLICATION_SCOPE", HBR_FAMILY_SETTINGS, CHOICE ("0 or 1") },

  { "MAX_FILESIZE", HBR_TABLE_SETTINGS, SIZE (G_MAXINT64) },
  { "MEMSTORE_FLUSHSIZE", HBR_TABLE_SETTINGS, SIZE (G_MAXINT64) },
  { "DURABILITY", HBR_TABLE_SETTINGS,
    CHOICE ("USE_DEFAULT or SKIP_WAL or ASYNC_WAL or SYNC_WAL or FSYNC_WAL") },
  { "READONLY", HBR_TABLE_SETTINGS, BOOLEAN },
  { "COMPACTION_ENABLED", HBR_TABLE_SETTINGS, BOOLEAN },
  { "REGION_REPLICATION", HBR_TABLE_SETTINGS, COUNT (1) },
};

static const Parameter *
find_parameter (const char *name, guint groups)
{
  for (gsize i = 0; i < G_N_ELEMENTS (parameters); i++)
    if ((parameters[i].groups & groups) && g_ascii_strcasecmp (parameters[i].name, name) == 0)
      return &parameters[i];
  return NULL;
}

gboolean
hbr_parameter_is_in (const char *name, guint groups)
{
  const Parameter *parameter = find_parameter (name, groups);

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

void
hbr_describe_parameters (GString *help, guint groups)
{
  for (gsize i = 0; i < G_N_ELEMENTS (parameters); i++)
    if (parameters[i].groups & groups)
      g_string_append_printf (help, "  %-22s%s\n", parameters[i].name, parameters[i].expects);
}

static gboolean
bind_value (const Parameter *parameter, HbrValue *value, GError **error)
{
  g_free (value->key);
  value->key = g_strdup (parameter->name);
  return parameter->check (parameter, value)
         || hbr_fail (error, "%s must be %s", parameter->name, parameter->expects);
}

/* No option may appear twice in @scope. */
static gboolean
bind_options (HbrValue *hash, const HbrValue *scope, guint groups, GError **error)
{
  if (groups & HBR_ANY_PROPERTIES)
    return is_map (NULL, hash) || hbr_fail (error, "each property must be a string");
  if (groups == 0)
    return hbr_fail (error, "this command takes no options");

  for (guint i = 0; i < hash->items->len; i++)
    {
      HbrValue *option = hbr_value_at (hash, i);
      const Parameter *parameter = find_parameter (option->key, groups);

      if (parameter == NULL)
        {
          g_autoptr (GPtrArray) names = hbr_parameter_names (groups);

          return hbr_fail_unknown (error, "option", option->key, names);
        }
      if (!bind_value (parameter, option, error))
        return FALSE;
      if (hbr_value_find (scope, option->key) != option)
        return hbr_fail (error, "%s is given twice", option->key);
    }
  return TRUE;
}

gboolean
hbr_bind (HbrValue *arguments, const char *signature, guint groups, GError **error)
{
  g_auto (GStrv) words = g_strsplit (signature, " ", -1);
  char **word = words;

  for (guint i = 0; i < arguments->items->len; i++)
    {
      HbrValue *argument = hbr_value_at (arguments, i);
      g_autofree char *name = NULL;

      if (argument->kind == HBR_VALUE_HASH)
        {
          /* In a schema, each hash is a family of its own. */
          if (!bind_options (argument, groups & SCHEMAS ? argument : arguments, groups, error))
            return FALSE;
          continue;
        }
      if (*word == NULL)
        return hbr_fail (error, "too many arguments");

      name = g_strstrip (g_strdelimit (g_strdup (*word), "[.]", ' '));
      if (!bind_value (find_parameter (name, HBR_POSITIONAL), argument, error))
        return FALSE;
      if (strstr (*word, "...") == NULL)
        word++;
    }
  return *word == NULL || **word == '[' || hbr_fail (error, "%s is missing", *word);
}

/* get, get_counter, scan and count. */

#include <stdio.h>

#include "shell/handlers.h"
#include "shell/output.h"

#define SCAN_PAGE_ROWS 100
#define COUNT_PAGE_ROWS 1000
#define COUNT_INTERVAL_ROWS 1000

Thrift2TColumn *
hbr_column_new (const HbrValue *name)
{
  Thrift2TColumn *column = g_object_new (THRIFT2_TYPE_T_COLUMN, NULL);
  HbrSlice family, qualifier;

  hbr_slice_split (hbr_value_slice (name), ':', &family, &qualifier);
  column->family = hbr_slice_to_array (family);
  if (qualifier.data != NULL)
    HBR_SET (column, qualifier, hbr_slice_to_array (qualifier));
  return column;
}

/* Adds the columns named anywhere in @arguments, and says whether there are any. */
static gboolean
add_columns (GPtrArray *columns, const HbrValue *arguments)
{
  for (guint i = 0; i < arguments->items->len; i++)
    {
      const HbrValue *argument = hbr_value_at (arguments, i);

      if (argument->kind == HBR_VALUE_HASH)
        add_columns (columns, argument);
      else if (!hbr_value_is (argument, "COLUMN") && !hbr_value_is (argument, "COLUMNS"))
        continue;
      else if (argument->kind == HBR_VALUE_TEXT)
        g_ptr_array_add (columns, hbr_column_new (argument));
      else
        for (guint j = 0; j < argument->items->len; j++)
          g_ptr_array_add (columns, hbr_column_new (hbr_value_at (argument, j)));
    }
  return columns->len > 0;
}

/* The next two fill a field if its option is given, and say whether it is. */

static gboolean
find_bytes (const HbrValue *arguments, const char *option, GByteArray **field)
{
  const HbrValue *value = hbr_value_find (arguments, option);

  if (value != NULL)
    *field = hbr_value_to_bytes (value);
  return value != NULL;
}

static gboolean
find_time_range (const HbrValue *arguments, Thrift2TTimeRange **field)
{
  const HbrValue *exact = hbr_value_find (arguments, "TIMESTAMP");
  const HbrValue *range = hbr_value_find (arguments, "TIMERANGE");

  if (exact == NULL && range == NULL)
    return FALSE;

  *field = g_object_new (THRIFT2_TYPE_T_TIME_RANGE, NULL);
  (*field)->minStamp = exact != NULL ? exact->number : hbr_value_at (range, 0)->number;
  (*field)->maxStamp = exact != NULL ? exact->number + 1 : hbr_value_at (range, 1)->number;
  return TRUE;
}

static gboolean
refuse_conflicts (const HbrValue *arguments, GError **error)
{
  static const char *const conflicts[][2] = {
    { "TIMESTAMP", "TIMERANGE" },      { "STOPROW", "ENDROW" },
    { "ROWPREFIXFILTER", "STARTROW" }, { "ROWPREFIXFILTER", "STOPROW" },
    { "ROWPREFIXFILTER", "ENDROW" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (conflicts); i++)
    if (hbr_value_find (arguments, conflicts[i][0]) && hbr_value_find (arguments, conflicts[i][1]))
      return hbr_fail (error, "give %s or %s, not both", conflicts[i][0], conflicts[i][1]);
  return TRUE;
}

static Thrift2TResult *
get_row (const HbrRequest *request, GError **error)
{
  const HbrValue *arguments = request->arguments;
  g_autoptr (Thrift2TGet) get = g_object_new (THRIFT2_TYPE_T_GET, NULL);
  g_autoptr (Thrift2TResult) result = g_object_new (THRIFT2_TYPE_T_RESULT, NULL);

  find_bytes (arguments, "ROW", &get->row);
  get->__isset_columns = add_columns (get->columns, arguments);
  get->__isset_timeRange = find_time_range (arguments, &get->timeRange);
  get->__isset_filterString = find_bytes (arguments, "FILTER", &get->filterString);
  HBR_SET (get, maxVersions, (gint32)hbr_value_find_number (arguments, "VERSIONS", 1));

  if (!refuse_conflicts (arguments, error)
      || !HBR_CALL (request->gateway, error, get, &result, request->table, get))
    return NULL;
  return g_steal_pointer (&result);
}

gboolean
hbr_run_get (const HbrRequest *request, GError **error)
{
  g_autoptr (Thrift2TResult) result = get_row (request, error);
  HbrCellTable table;

  if (result == NULL)
    return FALSE;

  table = hbr_cell_table_begin (FALSE);
  hbr_cell_table_add (&table, result);
  hbr_cell_table_end (&table);
  return TRUE;
}

gboolean
hbr_print_counter (const Thrift2TResult *result, GError **error)
{
  const Thrift2TColumnValue *cell;
  gint64 counter;

  if (result->columnValues->len == 0)
    {
      hbr_print_text ("No counter found at specified coordinates");
      hbr_print_json ("{\"counter\":null}");
      return TRUE;
    }

  cell = g_ptr_array_index (result->columnValues, 0);
  if (cell->value->len != sizeof counter)
    return hbr_fail (error, "this is no counter: it holds %u byte(s), not 8", cell->value->len);

  counter = (gint64)hbr_load_u64 (cell->value->data);
  hbr_print_text ("COUNTER VALUE = %" G_GINT64_FORMAT, counter);
  hbr_print_json ("{\"counter\":%" G_GINT64_FORMAT "}", counter);
  return TRUE;
}

gboolean
hbr_run_get_counter (const HbrRequest *request, GError **error)
{
  g_autoptr (Thrift2TResult) result = get_row (request, error);

  return result != NULL && hbr_print_counter (result, error);
}

/* The first key after all those that start with @prefix; empty if there is none. */
static GByteArray *
key_after_prefix (const HbrValue *prefix)
{
  GByteArray *key = hbr_value_to_bytes (prefix);

  while (key->len > 0 && ++key->data[key->len - 1] == 0)
    g_byte_array_set_size (key, key->len - 1);
  return key;
}

/* A key just before @prefix; empty if there is none. */
static GByteArray *
key_before_prefix (const HbrValue *prefix)
{
  GByteArray *key = hbr_value_to_bytes (prefix);

  if (key->len == 0)
    return key;
  if (key->data[key->len - 1]-- == 0)
    return g_byte_array_set_size (key, key->len - 1);
  return g_byte_array_append (key, (const guint8 *)"\xFF\xFF\xFF\xFF", 4);
}

static Thrift2TScan *
new_scan (const HbrValue *arguments, gint64 page_rows)
{
  Thrift2TScan *scan = g_object_new (THRIFT2_TYPE_T_SCAN, NULL);
  const HbrValue *prefix = hbr_value_find (arguments, "ROWPREFIXFILTER");

  scan->__isset_columns = add_columns (scan->columns, arguments);
  scan->__isset_timeRange = find_time_range (arguments, &scan->timeRange);
  scan->__isset_filterString = find_bytes (arguments, "FILTER", &scan->filterString);
  HBR_SET (scan, maxVersions, (gint32)hbr_value_find_number (arguments, "VERSIONS", 1));
  HBR_SET (scan, caching, (gint32)hbr_value_find_number (arguments, "CACHE", page_rows));
  HBR_SET (scan, cacheBlocks, hbr_value_find_number (arguments, "CACHE_BLOCKS", TRUE) != 0);
  HBR_SET (scan, reversed, hbr_value_find_number (arguments, "REVERSED", FALSE) != 0);
  if (hbr_value_find_number (arguments, "RAW", FALSE))
    scan->__isset_attributes = g_hash_table_insert (scan->attributes, hbr_text_to_bytes ("_raw_"),
                                                    hbr_text_to_bytes ("\xFF"));

  if (prefix == NULL)
    {
      scan->__isset_startRow = find_bytes (arguments, "STARTROW", &scan->startRow);
      scan->__isset_stopRow = find_bytes (arguments, "STOPROW", &scan->stopRow)
                              || find_bytes (arguments, "ENDROW", &scan->stopRow);
    }
  else
    {
      /* Backwards, these bounds let in a few other rows, which has_prefix() drops. */
      HBR_SET (scan, startRow,
               scan->reversed ? key_after_prefix (prefix) : hbr_value_to_bytes (prefix));
      HBR_SET (scan, stopRow,
               scan->reversed ? key_before_prefix (prefix) : key_after_prefix (prefix));
    }
  return scan;
}

static gboolean
has_prefix (const GByteArray *row, const HbrValue *prefix)
{
  return prefix == NULL
         || hbr_slice_has_prefix (hbr_slice_from_array (row), hbr_value_slice (prefix));
}

typedef void RowVisitor (const Thrift2TResult *row, gpointer data);

static gboolean
visit_pages (const HbrRequest *request, gint32 scanner, gint32 page_rows, RowVisitor *visit,
             gpointer data, GError **error)
{
  const HbrValue *prefix = hbr_value_find (request->arguments, "ROWPREFIXFILTER");
  gint64 wanted = hbr_value_find_number (request->arguments, "LIMIT", G_MAXINT64);

  while (wanted > 0)
    {
      g_autoptr (GPtrArray) page = g_ptr_array_new_with_free_func (g_object_unref);

      if (hbr_interrupted)
        return hbr_fail (error, "interrupted");
      if (!HBR_SCANNER_CALL (request->gateway, error, get_scanner_rows, &page, scanner,
                             (gint32)MIN (wanted, page_rows)))
        return FALSE;
      if (page->len == 0)
        break;

      for (guint i = 0; i < page->len; i++)
        {
          const Thrift2TResult *row = g_ptr_array_index (page, i);

          if (has_prefix (row->row, prefix))
            {
              visit (row, data);
              wanted--;
            }
        }
      if (!hbr_output_flush (error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
visit_rows (const HbrRequest *request, const Thrift2TScan *scan, RowVisitor *visit, gpointer data,
            GError **error)
{
  gint32 scanner = 0;
  gboolean finished;

  if (!refuse_conflicts (request->arguments, error)
      || !HBR_CALL (request->gateway, error, open_scanner, &scanner, request->table, scan))
    return FALSE;

  finished = visit_pages (request, scanner, scan->caching, visit, data, error);
  /* A scanner that cannot be closed lapses by itself. */
  if (thrift_transport_is_open (request->gateway->transport))
    (void)HBR_SCANNER_CALL (request->gateway, NULL, close_scanner, scanner);
  return finished;
}

/* The heading waits for the first row, so that a missing table gives an error and nothing else. */
static void
print_row (const Thrift2TResult *row, gpointer data)
{
  HbrCellTable *table = data;

  if (table->rows == 0)
    *table = hbr_cell_table_begin (TRUE);
  hbr_cell_table_add (table, row);
}

gboolean
hbr_run_scan (const HbrRequest *request, GError **error)
{
  gint64 limit = hbr_value_find_number (request->arguments, "LIMIT", G_MAXINT64);
  g_autoptr (Thrift2TScan) scan = new_scan (request->arguments, MIN (limit, SCAN_PAGE_ROWS));
  HbrCellTable table = { 0 };

  if (!visit_rows (request, scan, print_row, &table, error))
    return FALSE;

  if (table.rows == 0)
    table = hbr_cell_table_begin (TRUE);
  hbr_cell_table_end (&table);
  return TRUE;
}

typedef struct
{
  gint64 rows;
  gint64 interval;
} Count;

static void
count_row (const Thrift2TResult *row, gpointer data)
{
  Count *count = data;
  g_autofree char *key = NULL;

  if (++count->rows % count->interval != 0)
    return;
  key = hbr_bytes_printable (row->row);
  fprintf (hbr_output_is_json () ? stderr : stdout,
           "Current count: %" G_GINT64_FORMAT ", row: %s\n", count->rows, key);
}

gboolean
hbr_run_count (const HbrRequest *request, GError **error)
{
  static const char keys_only[] = "FirstKeyOnlyFilter() AND KeyOnlyFilter()";
  g_autoptr (Thrift2TScan) scan = new_scan (request->arguments, COUNT_PAGE_ROWS);
  Count count
      = { .interval = hbr_value_find_number (request->arguments, "INTERVAL", COUNT_INTERVAL_ROWS) };

  /* Reading a whole table once should not push other data out of the servers' caches. */
  scan->cacheBlocks = hbr_value_find_number (request->arguments, "CACHE_BLOCKS", FALSE) != 0;
  /* The user's filter may need to see any cell of a row. */
  if (!scan->__isset_filterString)
    HBR_SET (scan, filterString, hbr_text_to_bytes (keys_only));
  if (!visit_rows (request, scan, count_row, &count, error))
    return FALSE;

  hbr_print_text ("%" G_GINT64_FORMAT " row(s)", count.rows);
  hbr_print_json ("{\"count\":%" G_GINT64_FORMAT "}", count.rows);
  return TRUE;
}

#include "shell/cells.h"

#include "shell/output.h"
#include "shell/units.h"

/* HBase lets its servers' clocks differ by this much. */
#define CLOCK_SKEW_MS 30000

HbrCellTable
hbr_cell_table_begin (gboolean shows_rows, const HbrValue *arguments, const GArray *columns)
{
  const char *formatter = hbr_value_find_text (arguments, "FORMATTER", "toStringBinary");

  return (HbrCellTable){ .shows_rows = shows_rows,
                         .columns = columns,
                         .formatter = hbr_formatter_find (hbr_slice_from_text (formatter)),
                         .max_length = hbr_value_find_number (arguments, "MAXLENGTH", G_MAXINT64) };
}

static void
print_heading (const HbrCellTable *table)
{
  hbr_print_column_headings (table->shows_rows ? "ROW" : "COLUMN",
                             table->shows_rows ? "COLUMN+CELL" : "CELL");
}

gboolean
hbr_is_in_the_future (gint64 timestamp)
{
  return timestamp > g_get_real_time () / 1000 + CLOCK_SKEW_MS;
}

/* The kind of delete marker, which only raw scans return; NULL for a value. */
static const char *
marker_name (const Thrift2TColumnValue *cell)
{
  switch (cell->type)
    {
    case 8:
      return "Delete";
    case 10:
      return "DeleteFamilyVersion";
    case 12:
      return "DeleteColumn";
    case 14:
      return "DeleteFamily";
    default:
      return NULL;
    }
}

/* Returns: the cell's value or its kind of marker, as text or as JSON. */
static char *
format_content (const HbrCellTable *table, const Thrift2TColumnValue *cell, GError **error)
{
  const char *marker = marker_name (cell);

  if (marker != NULL)
    return hbr_output_is_json () ? hbr_json_string (marker) : g_strdup (marker);
  return hbr_formatter_apply (hbr_columns_get_formatter (table->columns, cell) ?: table->formatter,
                              hbr_slice_from_array (cell->value), hbr_output_is_json (), error);
}

static char *
format_name (const HbrCellTable *table, const GByteArray *name)
{
  return hbr_formatter_apply_to_name (table->formatter, hbr_slice_from_array (name));
}

static gboolean
print_cell (HbrCellTable *table, const char *row, const Thrift2TColumnValue *cell, GError **error)
{
  g_autofree char *family = format_name (table, cell->family);
  g_autofree char *qualifier = format_name (table, cell->qualifier);
  g_autofree char *column = g_strconcat (family, ":", qualifier, NULL);
  g_autofree char *content = format_content (table, cell, error);
  const char *label = marker_name (cell) != NULL ? "type" : "value";
  const gboolean future = hbr_is_in_the_future (cell->timestamp);

  if (content == NULL)
    {
      g_prefix_error (error, "row '%s', column '%s': ", row, column);
      return FALSE;
    }

  table->future_cells += future ? 1 : 0;
  if (hbr_output_is_json ())
    {
      g_autofree char *json_row = hbr_json_string (row);
      g_autofree char *json_column = hbr_json_string (column);

      hbr_print_json ("{\"row\":%s,\"column\":%s,\"timestamp\":%" G_GINT64_FORMAT ",\"%s\":%s%s%s}",
                      json_row, json_column, cell->timestamp, label, content,
                      future ? ",\"future\":true" : "", table->stale ? ",\"stale\":true" : "");
    }
  else
    {
      g_autofree char *time = hbr_format_timestamp (cell->timestamp);
      g_autofree char *whole = g_strconcat ("timestamp=", time, future ? " (future)" : "", ", ",
                                            label, "=", content, NULL);
      g_autofree char *text = NULL;

      if (table->max_length < G_MAXINT64 && table->max_length < g_utf8_strlen (whole, -1))
        *g_utf8_offset_to_pointer (whole, table->max_length) = '\0';
      text = table->shows_rows ? g_strconcat ("column=", column, ", ", whole, NULL)
                               : g_steal_pointer (&whole);
      hbr_print_columns (table->shows_rows ? row : column, text);
    }
  return TRUE;
}

gboolean
hbr_cell_table_add (HbrCellTable *table, const Thrift2TResult *result, GError **error)
{
  g_autofree char *row = format_name (table, result->row);

  table->stale |= result->stale;
  if (result->columnValues->len > 0 && table->rows++ == 0)
    print_heading (table);
  for (guint i = 0; i < result->columnValues->len; i++)
    if (!print_cell (table, row, g_ptr_array_index (result->columnValues, i), error))
      return FALSE;
  return TRUE;
}

void
hbr_cell_table_end (const HbrCellTable *table)
{
  if (table->rows == 0)
    print_heading (table);
  hbr_print_row_count (table->rows);
  if (table->stale)
    hbr_print_text ("A replica answered, so the result may be stale.");
  if (table->future_cells > 0)
    hbr_print_text ("%" G_GUINT64_FORMAT " cell(s) dated in the future: until then they hide later"
                    " writes and survive plain deletes.",
                    table->future_cells);
}

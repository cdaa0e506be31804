/* put, append, incr, delete and deleteall. */

#include "shell/handlers.h"
#include "shell/output.h"

static GByteArray *
bytes_of (const HbrRequest *request, const char *parameter)
{
  return hbr_value_to_bytes (hbr_value_find (request->arguments, parameter));
}

/* A write to a bare family goes to its empty qualifier, which is how NULL is sent. */
static void
split_column (const HbrRequest *request, GByteArray **family, GByteArray **qualifier)
{
  Thrift2TColumn *column = hbr_column_new (hbr_value_find (request->arguments, "COLUMN"));

  *family = g_steal_pointer (&column->family);
  *qualifier = g_steal_pointer (&column->qualifier);
  g_object_unref (column);
}

static Thrift2TColumnValue *
new_cell (const HbrRequest *request)
{
  Thrift2TColumnValue *cell = g_object_new (THRIFT2_TYPE_T_COLUMN_VALUE, NULL);

  split_column (request, &cell->family, &cell->qualifier);
  cell->value = bytes_of (request, "VALUE");
  return cell;
}

gboolean
hbr_run_put (const HbrRequest *request, GError **error)
{
  const HbrValue *timestamp = hbr_value_find (request->arguments, "TIMESTAMP");
  g_autoptr (Thrift2TPut) put = g_object_new (THRIFT2_TYPE_T_PUT, NULL);

  put->row = bytes_of (request, "ROW");
  g_ptr_array_add (put->columnValues, new_cell (request));
  if (timestamp != NULL)
    HBR_SET (put, timestamp, timestamp->number);
  if (!HBR_CALL (request->gateway, error, put, request->table, put))
    return FALSE;

  if (hbr_is_in_the_future (put->timestamp))
    hbr_print_text ("This cell is dated in the future, and will hide later writes. Timestamps are "
                    "milliseconds.");
  return TRUE;
}

gboolean
hbr_run_append (const HbrRequest *request, GError **error)
{
  g_autoptr (Thrift2TAppend) append = g_object_new (THRIFT2_TYPE_T_APPEND, NULL);
  g_autoptr (Thrift2TResult) result = g_object_new (THRIFT2_TYPE_T_RESULT, NULL);

  append->row = bytes_of (request, "ROW");
  g_ptr_array_add (append->columns, new_cell (request));
  if (!HBR_CALL (request->gateway, error, append, &result, request->table, append))
    return FALSE;

  for (guint i = 0; i < result->columnValues->len; i++)
    {
      const Thrift2TColumnValue *cell = g_ptr_array_index (result->columnValues, i);
      g_autofree char *value = hbr_bytes_printable (cell->value);
      g_autofree char *quoted = hbr_json_string (value);

      hbr_print_text ("CURRENT VALUE = %s", value);
      hbr_print_json ("{\"value\":%s}", quoted);
    }
  return TRUE;
}

gboolean
hbr_run_incr (const HbrRequest *request, GError **error)
{
  g_autoptr (Thrift2TIncrement) increment = g_object_new (THRIFT2_TYPE_T_INCREMENT, NULL);
  g_autoptr (Thrift2TResult) result = g_object_new (THRIFT2_TYPE_T_RESULT, NULL);
  Thrift2TColumnIncrement *column = g_object_new (THRIFT2_TYPE_T_COLUMN_INCREMENT, NULL);

  split_column (request, &column->family, &column->qualifier);
  HBR_SET (column, amount, hbr_value_find_number (request->arguments, "AMOUNT", 1));
  increment->row = bytes_of (request, "ROW");
  g_ptr_array_add (increment->columns, column);
  return HBR_CALL (request->gateway, error, increment, &result, request->table, increment)
         && hbr_print_counter (result, error);
}

static gboolean
delete_versions (const HbrRequest *request, Thrift2TDeleteType of_column,
                 Thrift2TDeleteType of_family, GError **error)
{
  const HbrValue *name = hbr_value_find (request->arguments, "COLUMN");
  const HbrValue *timestamp = hbr_value_find (request->arguments, "TIMESTAMP");
  g_autoptr (Thrift2TDelete) delete = g_object_new (THRIFT2_TYPE_T_DELETE, NULL);

  delete->row = bytes_of (request, "ROW");
  if (timestamp != NULL)
    HBR_SET (delete, timestamp, timestamp->number);

  /* Only deleteall takes no column, or '', to mean the whole row. */
  if (of_family != THRIFT2_T_DELETE_TYPE_DELETE_FAMILY || (name != NULL && name->text->len > 0))
    {
      Thrift2TColumn *column = hbr_column_new (name);

      column->timestamp = delete->timestamp;
      column->__isset_timestamp = delete->__isset_timestamp;
      g_ptr_array_add (delete->columns, column);
      delete->__isset_columns = TRUE;
      HBR_SET (delete, deleteType, column->__isset_qualifier ? of_column : of_family);
    }

  if (delete->deleteType == THRIFT2_T_DELETE_TYPE_DELETE_FAMILY_VERSION && timestamp == NULL)
    return hbr_fail (
        error, "delete needs 'family:qualifier' or a timestamp; deleteall removes a whole family");
  return HBR_CALL (request->gateway, error, delete_single, request->table, delete);
}

gboolean
hbr_run_delete (const HbrRequest *request, GError **error)
{
  return delete_versions (request, THRIFT2_T_DELETE_TYPE_DELETE_COLUMN,
                          THRIFT2_T_DELETE_TYPE_DELETE_FAMILY_VERSION, error);
}

gboolean
hbr_run_deleteall (const HbrRequest *request, GError **error)
{
  return delete_versions (request, THRIFT2_T_DELETE_TYPE_DELETE_COLUMNS,
                          THRIFT2_T_DELETE_TYPE_DELETE_FAMILY, error);
}

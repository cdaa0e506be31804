#include "shell/request.h"

volatile sig_atomic_t hbr_interrupted;

static Thrift2TTableName *
new_table_name (const char *text)
{
  Thrift2TTableName *name = g_object_new (THRIFT2_TYPE_T_TABLE_NAME, NULL);
  const char *colon = strchr (text, ':');
  const char *qualifier = colon != NULL ? colon + 1 : text;

  if (colon != NULL)
    HBR_SET (name, ns, hbr_slice_to_array (hbr_slice (text, (gsize)(colon - text))));
  name->qualifier = hbr_text_to_bytes (qualifier);
  return name;
}

HbrRequest
hbr_request_make (HbrGateway *gateway, const HbrValue *arguments, const char *table)
{
  return (HbrRequest){ gateway, arguments, hbr_text_printable (table), hbr_text_to_bytes (table),
                       new_table_name (table) };
}

void
hbr_request_clear (HbrRequest *request)
{
  g_free (request->table_text);
  g_byte_array_unref (request->table);
  g_object_unref (request->table_name);
}

GByteArray *
hbr_request_get_bytes (const HbrRequest *request, const char *parameter)
{
  const HbrValue *value = hbr_value_find (request->arguments, parameter);

  return value != NULL ? hbr_value_to_bytes (value) : g_byte_array_new ();
}

gboolean
hbr_may_go_on (const GError *error)
{
  return !hbr_interrupted && error->domain == HBR_SHELL_ERROR
         && error->code != HBR_SHELL_ERROR_DISCONNECTED;
}

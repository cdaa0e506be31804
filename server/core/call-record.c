#include "server/core/call-record.h"

#include "common/report/text.h"
#include "server/core/call-metrics.h"

/* A batch's error can be megabytes long. */
#define MAX_MESSAGE_BYTES 600

static HbrCallRecord *
new_record (const HbrCall *call, gboolean has_place)
{
  HbrCallRecord *record = g_new (HbrCallRecord, 1);

  *record = (HbrCallRecord){
    .time_us = g_get_real_time (),
    .duration_us = g_get_monotonic_time () - call->started_us,
    .api = call->metrics != NULL ? call->metrics->api : "",
    .method = call->metrics != NULL ? call->metrics->method : "",
    .user = call->caller.user,
    .table = hbr_slice_describe (has_place ? call->table : HBR_NO_SLICE),
    .row = hbr_slice_describe (has_place ? call->row : HBR_NO_SLICE),
  };
  g_strlcpy (record->address, call->caller.client->address, sizeof record->address);
  return record;
}

static char *
shorten (const char *message)
{
  g_autofree char *start = g_strndup (message, MAX_MESSAGE_BYTES);

  return g_strconcat (g_strdelimit (start, "\n", ' '), message[strlen (start)] != '\0' ? "..." : "",
                      NULL);
}

HbrCallRecord *
hbr_call_record_new (const HbrCall *call, const GError *error)
{
  HbrCallRecord *record = new_record (call, TRUE);

  record->error_kind = call->error_kind;
  if (error != NULL)
    {
      record->error_class
          = shorten (error->domain == HBR_ERROR ? hbr_error_get_details (error)->class_name : "");
      record->error_message = shorten (error->message);
      record->n_times = 1;
    }
  return record;
}

HbrCallRecord *
hbr_call_record_new_in_progress (const HbrCall *call)
{
  return new_record (call, !call->is_offloaded);
}

void
hbr_call_record_free (gpointer data)
{
  g_autofree HbrCallRecord *record = data;

  g_free (record->table);
  g_free (record->row);
  g_free (record->error_class);
  g_free (record->error_message);
}

static void
write_record (GString *out, const HbrCallRecord *record, gboolean with_names)
{
  g_autofree char *time = hbr_text_from_time (record->time_us);

  g_string_append_printf (
      out,
      "{\"time\":\"%s\",\"api\":\"%s\",\"method\":\"%s\",\"ms\":%" G_GINT64_FORMAT ",\"failed\":%s",
      time, record->api, record->method, record->duration_us / HBR_MS,
      record->error_kind != NULL ? "true" : "false");
  hbr_text_append_member (out, "kind", record->error_kind);
  hbr_text_append_member (out, "class", record->error_class);
  if (record->n_times > 0)
    g_string_append_printf (out, ",\"count\":%" G_GUINT64_FORMAT, record->n_times);
  if (with_names)
    {
      hbr_text_append_member (out, "client", record->user ?: record->address);
      hbr_text_append_member (out, "address", record->address);
      hbr_text_append_member (out, "table", record->table);
      hbr_text_append_member (out, "row", record->row);
      hbr_text_append_member (out, "message", record->error_message);
    }
  g_string_append_c (out, '}');
}

void
hbr_call_records_write (GString *out, const GQueue *records, gboolean with_names)
{
  g_string_append_c (out, '[');
  for (const GList *link = records->head; link != NULL; link = link->next)
    {
      g_string_append (out, link->prev != NULL ? ",\n" : "");
      write_record (out, link->data, with_names);
    }
  g_string_append_c (out, ']');
}

/* Lists snapshots. The master gives them all, so the gateway does the matching. */
#include "bridge/admin/rpc.h"
#include "bridge/admin/snapshots.h"
#include "bridge/locate/version.h"

#include <admin.pb-c.h>

#define MAX_REGEX_BYTES 1000

/* Matching runs on the loop, so a regex that backtracks without end must fail instead. */
#define MATCH_LIMIT "(*LIMIT_MATCH=20000)"

typedef struct
{
  HbrVersion *version;
  GRegex *names;
  GRegex *tables;
  HbrSnapshotsFunc callback;
  gpointer data;
} Listing;

/* Returns: a regex that matches whole names only; NULL with @error. */
static GRegex *
compile (const char *text, GError **error)
{
  text = text != NULL && *text != '\0' ? text : ".*";
  if (strlen (text) > MAX_REGEX_BYTES || !g_utf8_validate (text, -1, NULL))
    {
      hbr_error_set_invalid (error, "a regular expression must be UTF-8 of up to %d bytes",
                             MAX_REGEX_BYTES);
      return NULL;
    }

  /* Compiled alone first, or "a)|(b" would pass, and errors would quote our additions. */
  g_autoptr (GError) cause = NULL;
  g_autoptr (GRegex) alone = g_regex_new (text, 0, 0, &cause);
  g_autofree char *whole = g_strconcat (MATCH_LIMIT "\\A(?:", text, "\\E)\\z", NULL);
  GRegex *regex = alone != NULL ? g_regex_new (whole, 0, 0, &cause) : NULL;

  if (regex == NULL)
    hbr_error_set_invalid (error, "%s", cause->message);
  return regex;
}

/* Returns: FALSE also with @error. */
static gboolean
matches (const GRegex *regex, const char *name, GError **error)
{
  g_autofree char *text = g_utf8_make_valid (name, -1);
  g_autoptr (GError) cause = NULL;

  if (g_regex_match_full (regex, text, -1, 0, 0, NULL, &cause))
    return TRUE;
  if (cause != NULL)
    hbr_error_set_invalid (error, "the regular expression takes too many steps to match");
  return FALSE;
}

static int
compare_names (const void *a, const void *b)
{
  return strcmp (((const HbrSnapshot *)a)->name, ((const HbrSnapshot *)b)->name);
}

static void
on_snapshots (gconstpointer message, const GError *error, gpointer data)
{
  const Pb__GetCompletedSnapshotsResponse *response = message;
  g_autofree Listing *listing = data;
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (HbrSnapshot));
  g_autoptr (GError) failure = error != NULL ? g_error_copy (error) : NULL;

  /* HBase 2.2 has no TTL, and uses its field's number for a file size. */
  gboolean has_ttl = !g_str_has_prefix (hbr_version_get (listing->version) ?: "", "2.2.");

  for (gsize i = 0; failure == NULL && i < response->n_snapshots; i++)
    {
      const Pb__SnapshotDescription *each = response->snapshots[i];
      HbrSnapshot snapshot = { each->name, each->table ?: "", each->creation_time,
                               has_ttl ? MAX (each->ttl, 0) : 0 };

      if (matches (listing->names, snapshot.name, &failure)
          && matches (listing->tables, snapshot.table, &failure))
        g_array_append_val (found, snapshot);
    }
  g_array_sort (found, compare_names);
  listing->callback ((const HbrSnapshot *)(gpointer)found->data, found->len, failure,
                     listing->data);
  g_regex_unref (listing->names);
  g_regex_unref (listing->tables);
}

gboolean
hbr_admin_list_snapshots (const HbrCaller *caller, const char *name_regex, const char *table_regex,
                          HbrSnapshotsFunc callback, gpointer data, GError **error)
{
  g_autoptr (GRegex) names = compile (name_regex, error);
  GRegex *tables = names != NULL ? compile (table_regex, error) : NULL;

  if (tables == NULL)
    return FALSE;

  Pb__GetCompletedSnapshotsRequest request = PB__GET_COMPLETED_SNAPSHOTS_REQUEST__INIT;
  Listing listing
      = { caller->session->cluster->version, g_steal_pointer (&names), tables, callback, data };
  hbr_admin_ask_master (caller, "GetCompletedSnapshots", &request,
                        &pb__get_completed_snapshots_response__descriptor, on_snapshots,
                        g_memdup2 (&listing, sizeof listing));
  return TRUE;
}

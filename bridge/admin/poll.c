#include "bridge/admin/poll.h"

#include "bridge/admin/admin.h"

/* The pause is a fraction of the time taken so far, so that a caller waits at most that fraction
 * longer than the work took. */
#define PAUSE_DIVISOR 10
#define MIN_PAUSE_US (5 * HBR_MS)
#define MAX_PAUSE_US (250 * HBR_MS)

gboolean
hbr_poll_again (HbrPoll *poll, HbrSession *session, HbrFunc ask, gpointer data, GError **error)
{
  gint64 now_us = g_get_monotonic_time ();
  gint64 elapsed_us = now_us - poll->started_us;
  gint64 pause_us = CLAMP (elapsed_us / PAUSE_DIVISOR, MIN_PAUSE_US, MAX_PAUSE_US);

  if (elapsed_us >= HBR_SECONDS * 60 * HBR_MAX_CHANGE_MINUTES)
    return hbr_error_set (error, HBR_ERROR_FAILED, "TimeoutIOException",
                          "HBase is still at work after %d minutes", HBR_MAX_CHANGE_MINUTES);
  hbr_task_schedule (&poll->pause, session->loop, now_us + pause_us, ask, data);
  return TRUE;
}

#include "bridge/rpc/exception.h"
#include "common/loop.h"

#define HBASE "org.apache.hadoop.hbase."

static GError *
translate (const char *class_name, const char *message)
{
  g_autofree char *trace = g_strdup_printf ("%s: %s\n\tat a.B.c(B.java:1)\n", class_name, message);

  return hbr_error_from_exception (class_name, hbr_slice_from_text (trace));
}

static void
test_message_is_one_line (void)
{
  g_autoptr (GError) error
      = translate ("java.io.IOException", "two\nlines\n\tat x\nCaused by: java.lang.Oops: why");

  g_assert_cmpstr (error->message, ==, "IOException: two lines; caused by java.lang.Oops: why");
  g_assert_false (hbr_error_can_retry (error));
  g_assert_true (hbr_error_may_have_applied (error));
}

static void
test_text_can_decide (void)
{
  const char *class_name = HBASE "exceptions.FailedSanityCheckException";
  g_autoptr (GError) wrong_region = translate (class_name, "Requested row out of range for doMini");
  g_autoptr (GError) bad_timestamp = translate (class_name, "Timestamp for KV out of range");

  g_assert_error (wrong_region, HBR_ERROR, HBR_ERROR_NOT_SERVING);
  g_assert_error (bad_timestamp, HBR_ERROR, HBR_ERROR_REFUSED);
}

static void
test_moved_names_the_new_server (void)
{
  g_autoptr (GError) error = translate (
      HBASE "exceptions.RegionMovedException",
      "Region moved to: hostname=b.example port=16020 startCode=5. As of locationSeqNum=2.");

  g_assert_cmpstr (hbr_error_get_new_server (error), ==, "b.example:16020");
}

static void
test_throttling_says_how_long (void)
{
  g_autoptr (GError) error = translate (HBASE "quotas.RpcThrottlingException",
                                        "number of requests exceeded - wait 1hr, 2mins, 3sec, 4ms");

  g_assert_cmpint (hbr_error_get_wait_us (error), ==, 3723004 * HBR_MS);
  g_assert_false (hbr_error_may_have_applied (error));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/exception/message-is-one-line", test_message_is_one_line);
  g_test_add_func ("/exception/text-can-decide", test_text_can_decide);
  g_test_add_func ("/exception/moved-names-the-new-server", test_moved_names_the_new_server);
  g_test_add_func ("/exception/throttling-says-how-long", test_throttling_says_how_long);
  return g_test_run ();
}

/* For the build: prints the options for the man page, or for docs/settings.md. */
#include <glib.h>
#include <stdio.h>

#include "server/settings/reference.h"

int
main (int argc, char **argv)
{
  g_autofree char *text
      = g_strcmp0 (argv[1], "man") == 0 ? hbr_reference_as_man () : hbr_reference_as_markdown ();

  return fputs (text, stdout) == EOF || fflush (stdout) == EOF;
}

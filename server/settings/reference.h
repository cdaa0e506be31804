/* The table of options, written out for people. Each returns a new string. */
#pragma once

char *hbr_reference_as_help (void);
char *hbr_reference_as_man (void);
char *hbr_reference_as_markdown (void);

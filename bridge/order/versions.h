/* Which families keep a single version, learnt from the master in the background and only for
 * tables where it matters. Shared by all threads. */
#pragma once

#include "bridge/dispatch/op.h"

typedef struct HbrFamilyVersions HbrFamilyVersions;

HbrFamilyVersions *hbr_family_versions_new (void);
void hbr_family_versions_free (HbrFamilyVersions *versions);
void hbr_family_versions_forget (HbrFamilyVersions *versions, HbrSlice table);

/* Whether every family that @op writes to is known to keep one version. Never waits. */
gboolean hbr_family_versions_keep_one (const HbrOp *op);

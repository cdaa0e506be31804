# Listed one by one, because a package build leaves its products in this folder.
EXTRA_DIST += debian/changelog debian/control debian/rules debian/source/format \
	debian/hbridge.default debian/hbridge.docs debian/hbridge.examples debian/hbridge.service \
	debian/hbridge.sysusers

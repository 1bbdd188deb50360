dist_man_MANS = man/ompalloc.1 man/ompalloc.7 $(FUNCTION_PAGES)
FUNCTION_PAGES = \
	man/oa_alloc.3 \
	man/oa_block_nodes.3 \
	man/oa_create_allocator.3 \
	man/oa_get_counter.3 \
	man/oa_gpu_space.3 \
	man/oa_last_status.3

# Each further name in a page's NAME section becomes a link to it. This prints "PAGE LINK" for each.
list_page_links = cd '$(srcdir)/man' && awk '/^\.Sh/ { naming = $$2 == "NAME" } \
	naming && $$1 == ".Nm" && $$2 ".3" != FILENAME { print FILENAME, $$2 ".3" }' \
	$(notdir $(FUNCTION_PAGES))

INSTALL_HOOKS += install-page-links
install-page-links: install-man3
	$(list_page_links) | while read -r page link; do \
	    ln -sf "$$page" '$(DESTDIR)$(man3dir)'/"$$link" || exit; done
UNINSTALL_HOOKS += uninstall-page-links
uninstall-page-links:
	$(list_page_links) | while read -r page link; do rm -f '$(DESTDIR)$(man3dir)'/"$$link"; done

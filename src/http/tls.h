/*
 * tls.h
 *	  The server's certificate and key, as the listener uses them.
 */
#ifndef HTTP_TLS_H
#define HTTP_TLS_H

#include <gnutls/abstract.h>

#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

/*
 * Read ssl_cert_file and ssl_key_file, for the handshakes to come.  If they
 * are no good, log why, keep the former ones and return false.
 */
extern bool tls_load(void);

/* Give a handshake its own copy of them, which a reload cannot take away. */
extern gnutls_certificate_retrieve_function3 tls_retrieve;

#endif

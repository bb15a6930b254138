/*
 * tls.c
 *	  The server's certificate and key, as the listener uses them.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "http/tls.h"

#define MAX_CHAIN 16

/* From libpq/libpq.h, which would need the headers of GSSAPI and OpenSSL. */
extern bool check_ssl_key_file_permissions(const char *ssl_key_file,
										   bool isServerStart);

/* The contents of the two files. */
static gnutls_datum_t chain_pem;
static gnutls_datum_t key_pem;

static int
check_pair(const gnutls_datum_t *chain, const gnutls_datum_t *key)
{
	gnutls_certificate_credentials_t credentials;
	int result = gnutls_certificate_allocate_credentials(&credentials);

	if (result < 0)
		return result;
	result = gnutls_certificate_set_x509_key_mem(credentials, chain, key,
												 GNUTLS_X509_FMT_PEM);
	gnutls_certificate_free_credentials(credentials);
	return result;
}

static void
free_pair(gnutls_datum_t chain, gnutls_datum_t key)
{
	gnutls_free(chain.data);
	gnutls_free(key.data);
}

bool
tls_load(void)
{
	const char *ssl_cert_file = GetConfigOption("ssl_cert_file", false, false);
	const char *ssl_key_file = GetConfigOption("ssl_key_file", false, false);
	gnutls_datum_t chain = {0};
	gnutls_datum_t key = {0};
	int result;

	if (!check_ssl_key_file_permissions(ssl_key_file, false))
		return false;
	result = gnutls_load_file(ssl_cert_file, &chain);
	if (result >= 0)
		result = gnutls_load_file(ssl_key_file, &key);
	if (result >= 0)
		result = check_pair(&chain, &key);
	if (result < 0)
	{
		free_pair(chain, key);
		ereport(LOG, errcode(ERRCODE_CONFIG_FILE_ERROR),
				errmsg("counter_rate listener could not load certificate "
					   "\"%s\" with key \"%s\": %s",
					   ssl_cert_file, ssl_key_file, gnutls_strerror(result)),
				errhint("Both must be PEM files, and the key must have no "
						"passphrase."));
		return false;
	}
	free_pair(chain_pem, key_pem);
	chain_pem = chain;
	key_pem = key;
	return true;
}

int
tls_retrieve(gnutls_session_t session, const struct gnutls_cert_retr_st *info,
			 gnutls_pcert_st **certs, unsigned int *certs_length,
			 gnutls_ocsp_data_st **ocsp, unsigned int *ocsp_length,
			 gnutls_privkey_t *privkey, unsigned int *flags)
{
	gnutls_pcert_st *chain = gnutls_malloc(MAX_CHAIN * sizeof(gnutls_pcert_st));
	unsigned int length = MAX_CHAIN;
	gnutls_privkey_t key = NULL;

	if (chain == NULL || gnutls_privkey_init(&key) < 0 ||
		gnutls_privkey_import_x509_raw(key, &key_pem, GNUTLS_X509_FMT_PEM, NULL,
									   0) < 0 ||
		gnutls_pcert_list_import_x509_raw(chain, &length, &chain_pem,
										  GNUTLS_X509_FMT_PEM, 0) < 0)
	{
		gnutls_privkey_deinit(key);
		gnutls_free(chain);
		return -1;
	}
	*certs = chain;
	*certs_length = length;
	*ocsp = NULL;
	*ocsp_length = 0;
	*privkey = key;
	*flags = GNUTLS_CERT_RETR_DEINIT_ALL;
	return 0;
}

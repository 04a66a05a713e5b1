"""`{% site_name %}`. It is not a context processor, because the 500 page and mails are rendered without a request."""

from django import template

from recsite.accounts.site_options import get_site_name

register = template.Library()
register.simple_tag(get_site_name, name="site_name")

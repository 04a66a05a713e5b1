// htmx does not render error responses (upload too large, rate limit), so resubmit without it to show the error page.
document.getElementById("upload-form").addEventListener("htmx:responseError", (event) => event.currentTarget.submit());

// A club's first night defaults to the browser's time zone, which the server cannot know.
for (const select of document.querySelectorAll("[data-browser-zone]")) {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const isUnchanged = select.selectedOptions[0].defaultSelected;
  if (isUnchanged && [...select.options].some((option) => option.value === timeZone)) select.value = timeZone;
}

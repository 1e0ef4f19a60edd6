// A browser shows nothing while it sends a large form, so say that it is under way.
const form = document.querySelector("form[data-most-bytes]");
const input = form.elements.files;

input.addEventListener("change", () => {
  const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
  let fault = "";
  if (bytes > Number(form.dataset.mostBytes)) fault = "These files are over the limit. Use hasr import on the server.";
  if (input.files.length > Number(form.dataset.mostFiles)) fault = "These are too many files. Pack them into a zip.";
  input.setCustomValidity(fault);
});
form.addEventListener("submit", () => (form.querySelector("[role=status]").hidden = false));

#include "probe/identity.h"

#include <algorithm>
#include <cstdio>

VkPhysicalDeviceDriverProperties driverOf(const Gpu& gpu) {
    return gpu.query<VkPhysicalDeviceDriverProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES, VK_API_VERSION_1_2,
        "VK_KHR_driver_properties");
}

static std::string uuidAndDriver(const Gpu& gpu) {
    const auto ids = gpu.query<VkPhysicalDeviceIDProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, VK_API_VERSION_1_1);
    std::string uuid;
    for (const uint8_t byte : ids.deviceUUID) {
        char digits[3];
        std::snprintf(digits, sizeof digits, "%02x", byte);
        uuid += digits;
    }
    return uuid + "-" + std::to_string(driverOf(gpu).driverID);
}

std::string pciAddress(const Gpu& gpu) {
    if (!gpu.supports(notInCore, "VK_EXT_pci_bus_info")) return "";
    const auto pci = gpu.query<VkPhysicalDevicePCIBusInfoPropertiesEXT>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT, notInCore,
        "VK_EXT_pci_bus_info");
    char address[48];
    std::snprintf(address, sizeof address, "%04x:%02x:%02x.%x", pci.pciDomain, pci.pciBus,
                  pci.pciDevice, pci.pciFunction);
    return address;
}

std::vector<std::string> identify(const std::vector<Gpu>& gpus) {
    std::vector<std::string> plain;
    plain.reserve(gpus.size());
    for (const Gpu& gpu : gpus) plain.push_back(uuidAndDriver(gpu));

    // Some drivers give all cards of a model one UUID. Their slots tell them apart, and failing
    // that their order.
    std::vector<std::string> placed;
    std::vector<std::string> ids;
    for (size_t index = 0; index < gpus.size(); ++index) {
        std::string id = plain[index];
        const std::string pci = pciAddress(gpus[index]);
        if (std::count(plain.begin(), plain.end(), id) > 1 && !pci.empty()) id += "@" + pci;
        placed.push_back(id);
        const auto ordinal = std::count(placed.begin(), placed.end(), id);
        ids.push_back(ordinal > 1 ? id + "#" + std::to_string(ordinal) : id);
    }
    return ids;
}
